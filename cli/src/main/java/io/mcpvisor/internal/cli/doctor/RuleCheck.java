package io.mcpvisor.internal.cli.doctor;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the rules that restrict nothing, perhaps because a name in them is misspelt. */
public final class RuleCheck {
  private RuleCheck() {}

  /**
   * Any name may be an attached server's, so this names only those that are close to a configured
   * one.
   */
  public static List<Finding> ofServerNames(Rules rules, List<String> configured) {
    List<Finding> findings = new ArrayList<>();
    for (Rule rule : restricting(rules)) {
      for (String server : rule.servers()) {
        String hint = DidYouMean.hint(server, configured);
        Rule alone = Rule.denying(List.of(server), List.of());
        if (!hint.isEmpty() && configured.stream().noneMatch(alone::covers)) {
          findings.add(warning(rule, server, "is no server of this config." + hint));
        }
      }
    }
    return findings;
  }

  /**
   * Adds a warning for each pattern that is meant for this server alone, and matches none of its
   * tools.
   */
  public static Diagnosis withToolNames(Diagnosis server, Rules rules) {
    List<Finding> findings = new ArrayList<>(server.findings());
    for (Rule rule : restricting(rules)) {
      if (server.tools().isEmpty() || !rule.servers().equals(List.of(server.name()))) {
        continue;
      }
      for (String pattern : rule.tools()) {
        Rules alone = Rules.of(List.of(Rule.denying(List.of(), List.of(pattern))));
        if (usesOf(server).noneMatch(alone::hide)) {
          findings.add(
              warning(
                  rule,
                  pattern,
                  "matches no tool that this server lists."
                      + DidYouMean.hint(pattern, server.tools())));
        }
      }
    }
    return server.with(findings);
  }

  private static Finding warning(Rule rule, String name, String which) {
    return Finding.warning(
        "rule", "The rule " + rule.toJson() + " names " + Text.quoted(name) + ", which " + which);
  }

  private static Stream<ToolUse> usesOf(Diagnosis server) {
    return server.tools().stream()
        .map(tool -> new ToolUse(server.name(), tool, Json.EMPTY_OBJECT, "", "", Json.MISSING));
  }

  private static List<Rule> restricting(Rules rules) {
    return rules.all().filter(rule -> rule.action() != Action.ALLOW).toList();
  }
}
