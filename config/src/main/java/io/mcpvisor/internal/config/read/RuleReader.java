package io.mcpvisor.internal.config.read;

import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.ConfigParser;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.text.DidYouMean;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code mcpvisor.rules}. It never fails: what cannot be read becomes a rule that denies all
 * that it might have been meant for.
 */
public final class RuleReader {
  private static final String EXAMPLE =
      "{\"server\": \"github\", \"tool\": \"delete_*\", \"action\": \"ask\"}";
  private static final List<String> KEYS =
      List.of("server", "tool", "client", "annotations", "arguments", "action", "elicit");
  private static final Pattern COMMENT =
      Pattern.compile("([_$#]|//).*|comment|description|reason|note");

  private RuleReader() {}

  /** Reads the rules of a file alone, whatever is wrong with the rest of it. */
  public static Rules read(Path file) throws ConfigException {
    return read(
        ConfigParser.parse(file, TextFile.read(file, warning -> {}).text(), warning -> {}),
        warning -> {});
  }

  static Rules read(ConfigNode root, Consumer<String> warnings) {
    List<Rule> rules = new ArrayList<>();
    ConfigNode list = root.find("mcpvisor", "rules");
    misplaced(root, list)
        .forEach(
            node ->
                rules.add(
                    Rule.unreadable(
                        node.says(
                            "looks like rules, which belong in a list under mcpvisor.rules. Move or rename it."),
                        List.of(),
                        List.of())));
    try {
      for (ConfigNode node :
          list == null ? List.<ConfigNode>of() : list.list("[" + EXAMPLE + "]")) {
        rules.add(readOrDeny(node, warnings));
      }
    } catch (ConfigException e) {
      rules.add(Rule.unreadable(e.getMessage(), List.of(), List.of()));
    }
    return Rules.of(rules);
  }

  /**
   * Finds lists of rules at the top, anywhere in our section or in one with a mistyped name, and in
   * a server's entry.
   */
  @SuppressWarnings("ReferenceEquality")
  private static Stream<ConfigNode> misplaced(ConfigNode root, @Nullable ConfigNode proper) {
    return root.membersOrNone().entrySet().stream()
        .flatMap(
            top ->
                DidYouMean.nearest(top.getKey(), List.of("mcpvisor")).isPresent()
                    ? top.getValue().all()
                    : top.getValue()
                        .all()
                        .filter(
                            node ->
                                node == top.getValue()
                                    || node.path()
                                        .matches("(?is)(\\w*server\\w*|mcp)\\..*\\brules")))
        .filter(node -> !node.path().startsWith("mcpvisor.rules["))
        .filter(
            node ->
                node != proper
                    && node.itemsOrNone().stream()
                        .anyMatch(item -> item.textOf("action").matches("ask|deny")));
  }

  private static Rule readOrDeny(ConfigNode node, Consumer<String> warnings) {
    List<String> servers = List.of();
    List<String> tools = List.of();
    try {
      node.object(EXAMPLE);
      servers = patterns(node, "server");
      tools = patterns(node, "tool");
      Rule rule = readRest(node, servers, tools);
      if (rule.action() == Action.ALLOW && !rule.annotations().isEmpty()) {
        warnings.accept(
            node.says(
                "has no effect, because what a server says of its tools cannot allow a call. Name the tools."));
      }
      return rule;
    } catch (ConfigException e) {
      return Rule.unreadable(e.getMessage(), servers, tools);
    }
  }

  private static Rule readRest(ConfigNode node, List<String> servers, List<String> tools)
      throws ConfigException {
    for (Map.Entry<String, ConfigNode> member : node.membersOrNone().entrySet()) {
      if (!KEYS.contains(member.getKey()) && !COMMENT.matcher(member.getKey()).matches()) {
        throw member
            .getValue()
            .wrong(
                "is not a key of a rule."
                    + DidYouMean.hint(member.getKey(), KEYS)
                    + " The keys are: "
                    + String.join(", ", KEYS)
                    + ".");
      }
    }
    Action action =
        Stream.of(Action.values())
            .filter(each -> each.toString().equals(node.textOf("action")))
            .findAny()
            .orElseThrow(() -> node.wrong("needs an \"action\", which is allow, ask or deny."));
    ConfigNode elicit = node.get("elicit");
    ConfigNode arguments = node.membersOrNone().get("arguments");
    if (arguments != null) {
      arguments.object("{\"path\": \"/etc/*\"}");
      checkValues(arguments);
    }
    return new Rule(
        node.says("").strip(),
        action,
        servers,
        tools,
        patterns(node, "client"),
        hints(node),
        arguments == null ? Json.EMPTY_OBJECT : arguments.toJson(),
        elicit != null && flag(elicit),
        null);
  }

  private static List<String> patterns(ConfigNode rule, String key) throws ConfigException {
    ConfigNode value = rule.membersOrNone().get(key);
    if (value == null) {
      return List.of();
    }
    checkValues(value);
    List<String> patterns = new ArrayList<>();
    for (ConfigNode item : value.items() == null ? List.of(value) : value.itemsOrNone()) {
      String pattern = item.scalar("\"delete_*\"");
      if (pattern.isEmpty()
          || pattern.matches("(?s)[!^\\s].*|.*[|,?].*|.*[$\\s]|(.*[_-])?\\.\\*.*")) {
        throw item.wrong(
            "must be a name, in which only * is special. For several names, write a list.");
      }
      patterns.add(pattern);
    }
    return patterns;
  }

  /**
   * Refuses the values that would never match, and so would switch their rule off without a word.
   */
  private static void checkValues(ConfigNode value) throws ConfigException {
    for (ConfigNode each : value.all().toList()) {
      String text = each.text();
      if (text == null && each.itemsOrNone().isEmpty() && each.membersOrNone().isEmpty()) {
        throw each.wrong("is empty. Give it a value, or leave it out.");
      } else if (text != null && (text.contains("${") || each.form() == ConfigNode.Form.SCRIPT)) {
        throw each.wrong("has a variable, and rules expand none. Write its value.");
      }
    }
  }

  private static Map<String, Boolean> hints(ConfigNode rule) throws ConfigException {
    ConfigNode annotations = rule.membersOrNone().get("annotations");
    Map<String, Boolean> hints = new HashMap<>();
    if (annotations != null) {
      checkValues(annotations);
      for (Map.Entry<String, ConfigNode> hint :
          annotations.object("{\"destructiveHint\": true}").entrySet()) {
        if (!Rule.HINTS.containsKey(hint.getKey())) {
          throw hint.getValue()
              .wrong(
                  "is not an annotation. They are: "
                      + String.join(", ", new TreeSet<>(Rule.HINTS.keySet()))
                      + ".");
        }
        hints.put(hint.getKey(), flag(hint.getValue()));
      }
    }
    return hints;
  }

  private static boolean flag(ConfigNode value) throws ConfigException {
    if (!value.scalar("true").matches("true|false")) {
      throw value.wrong("must be true or false.");
    }
    return "true".equals(value.text());
  }
}
