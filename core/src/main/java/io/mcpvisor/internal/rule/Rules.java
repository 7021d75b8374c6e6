package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import java.util.List;
import java.util.stream.Stream;

/**
 * Decides on tool calls. In a list of rules, the first that surely matches wins, and a call that
 * none matches is allowed. An earlier rule that {@linkplain Match#PERHAPS perhaps matches} counts
 * if it is stricter.
 *
 * @param lists one for each config that applies; the strictest decides
 */
public record Rules(List<List<Rule>> lists) {
  public static final Rules NONE = new Rules(List.of());

  public static Rules of(List<Rule> rules) {
    return rules.isEmpty() ? NONE : new Rules(List.of(List.copyOf(rules)));
  }

  /**
   * Returns whether an object has a member that a server in Go, which ignores case, would take for
   * this one.
   */
  private static boolean hasOtherSpelling(Json object, String name) {
    return object.hasNameThat(other -> other.equalsIgnoreCase(name) && !other.equals(name));
  }

  /**
   * Returns whether such a server might read another method or tool from a client's message than
   * mcpvisor does.
   */
  public static boolean isAmbiguous(Message message) {
    return hasOtherSpelling(message.json(), "method")
        || hasOtherSpelling(message.json(), "params")
        || hasOtherSpelling(message.json(), "id")
        || (message.is("tools/call")
            && (hasOtherSpelling(message.params(), "name")
                || hasOtherSpelling(message.params(), "arguments")));
  }

  public static Rules denyingAll(String problem) {
    return of(List.of(Rule.unreadable(problem, List.of(), List.of())));
  }

  public Rules and(Rules other) {
    return new Rules(Stream.concat(lists.stream(), other.lists.stream()).toList());
  }

  public boolean isEmpty() {
    return lists.isEmpty();
  }

  public Stream<Rule> all() {
    return lists.stream().flatMap(List::stream);
  }

  public boolean readDefinitionsOf(String server) {
    return !isEmpty() && all().anyMatch(rule -> rule.readsDefinition() && rule.covers(server));
  }

  public Decision decide(ToolUse call) {
    Decision decision = Decision.NO_RULE;
    for (List<Rule> rules : lists) {
      for (Rule rule : rules) {
        Match match = rule.match(call);
        if (match == Match.YES) {
          decision = decision.with(rule);
          break;
        } else if (match == Match.PERHAPS && rule.action() != Action.ALLOW) {
          decision = decision.with(rule);
        }
      }
    }
    return decision;
  }

  /**
   * Returns whether the tool is denied whatever its arguments are, so that it must not be listed.
   */
  public boolean hide(ToolUse tool) {
    return lists.stream().anyMatch(rules -> hide(rules, tool));
  }

  private static boolean hide(List<Rule> rules, ToolUse tool) {
    for (Rule rule : rules) {
      Match match = rule.matchAnyArguments(tool);
      if (rule.action() != Action.DENY && match == Match.YES) {
        return false;
      } else if (rule.action() == Action.DENY
          && match != Match.NO
          && !rule.readsArguments()
          && rule.problem() == null) {
        // An unreadable rule hides nothing, so that a client keeps its list and its calls say what
        // is wrong.
        return true;
      }
    }
    return false;
  }
}
