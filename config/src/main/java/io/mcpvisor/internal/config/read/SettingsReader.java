package io.mcpvisor.internal.config.read;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.ReplayPolicy;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Amounts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Reads the keys of an object that are {@link Setting}s. */
final class SettingsReader {
  private final VariableExpander variables;
  private final Consumer<String> warnings;

  SettingsReader(VariableExpander variables, Consumer<String> warnings) {
    this.variables = variables;
    this.warnings = warnings;
  }

  Settings read(ConfigNode object, List<Setting<?>> known, Settings settings)
      throws ConfigException {
    ConfigNode timeout = object.get("timeout");
    if (timeout != null
        && known.contains(Setting.CALL_TIMEOUT)
        && object.get("callTimeout") == null) {
      settings = settings.with(Setting.CALL_TIMEOUT, ambiguousDuration(timeout, object));
    }
    for (Setting<?> setting : known) {
      ConfigNode value = object.get(setting.name());
      if (value != null) {
        settings = with(settings, setting, value);
      }
    }
    return settings;
  }

  /** Whether an entry is disabled. This works even if the rest of the entry is invalid. */
  boolean isDisabled(ConfigNode entry) throws ConfigException {
    ConfigNode disabled = entry.get("disabled");
    ConfigNode enabled = entry.get("enabled");
    return disabled != null ? flag(disabled) : enabled != null && !flag(enabled);
  }

  @SuppressWarnings("unchecked") // A setting's type determines the class of its value.
  private <T> Settings with(Settings settings, Setting<T> setting, ConfigNode node)
      throws ConfigException {
    Object value =
        switch (setting.type()) {
          case SCOPE -> scope(node);
          case REVISION -> Optional.of(revision(node));
          case NAMES -> names(node);
          case PATTERNS -> patterns(node);
          case PATH -> Optional.of(variables.absolutePath(node));
          case PATHS -> paths(node);
          case MEMORY ->
              amount(
                  node,
                  Amounts.BYTES,
                  "",
                  Setting.SMALLEST_MEMORY,
                  Long.MAX_VALUE,
                  "a size from 1 MiB up, with its unit, such as \"500MiB\" or \"2GiB\"");
          case TEXT -> Optional.of(node.scalar("\"text\""));
          case TEXTS -> texts(node);
          case DURATION, DELAY -> duration(node, "", setting);
          case SIZE ->
              (int)
                  amount(
                      node,
                      Amounts.BYTES,
                      "",
                      Setting.SMALLEST_SIZE,
                      Setting.LARGEST_SIZE,
                      "a size from 1 KiB to 1 GiB, such as \"64MiB\"");
          case COUNT -> count(node, 1);
          case COUNT_OR_UNLIMITED -> count(node, 0);
          case FLAG -> flag(node);
          case REPLAY -> replay(node);
        };
    return settings.with(setting, (T) value);
  }

  /**
   * Guesses the unit of {@code timeout}. Most tools mean milliseconds; Cline and Zed mean seconds.
   */
  private Duration ambiguousDuration(ConfigNode node, ConfigNode entry) throws ConfigException {
    String text = word(node);
    boolean fromCline = entry.get("autoApprove") != null || entry.get("alwaysAllow") != null;
    if (text.matches("\\d{1,3}(\\.\\d+)?") || (fromCline && text.matches("[1-3]\\d{3}"))) {
      Duration seconds = duration(node, "s", Setting.CALL_TIMEOUT);
      warnings.accept(
          node.says(
              "was read as "
                  + text
                  + " seconds. Write \""
                  + text
                  + "s\" or \""
                  + text
                  + "ms\" to be sure."));
      return seconds;
    }
    return duration(node, "ms", Setting.CALL_TIMEOUT);
  }

  private Duration duration(ConfigNode node, String bareUnit, Setting<?> setting)
      throws ConfigException {
    boolean mayBeZero = setting.type() == Setting.Type.DELAY;
    if (mayBeZero && word(node).equals("0")) {
      return Duration.ZERO;
    }
    String what =
        "a duration "
            + (mayBeZero ? "" : "above zero ")
            + "with a unit, such as \"500ms\", \"30s\" or \"5m\"";
    return Duration.ofMillis(
        Math.min(
            amount(node, Amounts.MILLIS, bareUnit, mayBeZero ? 0 : 1, Long.MAX_VALUE, what),
            Setting.LONGEST.toMillis()));
  }

  private int count(ConfigNode node, int least) throws ConfigException {
    String text = word(node).replaceFirst("\\.0+$", "");
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
      throw node.wrong("must be a whole number, " + least + " or more.");
    }
    return Integer.parseInt(text);
  }

  private long amount(
      ConfigNode node, Map<String, Long> units, String bareUnit, long least, long most, String what)
      throws ConfigException {
    long value = Amounts.parse(word(node), units, bareUnit);
    if (value < least || value > most) {
      throw node.wrong("must be " + what + ".");
    }
    return value;
  }

  boolean flag(ConfigNode node) throws ConfigException {
    return switch (word(node)) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw node.wrong("must be true or false.");
    };
  }

  private Scope scope(ConfigNode node) throws ConfigException {
    try {
      return Scope.valueOf(word(node).toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw node.wrong("must be \"shared\", \"workspace\" or \"session\".");
    }
  }

  private String revision(ConfigNode node) throws ConfigException {
    if (!Setting.REVISIONS.contains(word(node))) {
      throw node.wrong("must be one of: " + String.join(", ", Setting.REVISIONS) + ".");
    }
    return word(node);
  }

  private ReplayPolicy replay(ConfigNode node) throws ConfigException {
    if (word(node).equals("false")) {
      return ReplayPolicy.NEVER;
    } else if (word(node).equals("true")) {
      return ReplayPolicy.READ_ONLY;
    }
    return new ReplayPolicy(true, Set.copyOf(names(node)));
  }

  /** Reads a list of names, or one string with commas. */
  List<String> names(ConfigNode node) throws ConfigException {
    List<String> names = new ArrayList<>();
    for (ConfigNode name : node.text() != null ? List.of(node) : node.list("[\"a\", \"b\"]")) {
      Collections.addAll(
          names, variables.expand(name, "\"a\"").split(node.text() != null ? "," : "\n", -1));
    }
    return names.stream().map(String::strip).filter(name -> !name.isEmpty()).toList();
  }

  private List<String> paths(ConfigNode node) throws ConfigException {
    List<String> paths = new ArrayList<>();
    for (ConfigNode each : node.text() != null ? List.of(node) : node.list("[\"~/projects\"]")) {
      paths.add(variables.absolutePath(each));
    }
    return List.copyOf(paths);
  }

  /**
   * Reads a list of regexes, or one string. Variables are not expanded, since {@code $} is regex
   * syntax.
   */
  private static List<String> patterns(ConfigNode node) throws ConfigException {
    List<String> patterns = new ArrayList<>();
    for (ConfigNode each : node.text() != null ? List.of(node) : node.list("[\"Target closed\"]")) {
      String pattern = each.scalar("\"Target closed\"");
      try {
        if (Pattern.compile(pattern).matcher("").find()) {
          throw each.wrong(
              "matches every error, even an empty one. Write some of the error's text.");
        }
      } catch (PatternSyntaxException e) {
        throw each.wrong(
            "is not a regular expression: "
                + e.getDescription()
                + ". Put a backslash before a character that is meant as it is.");
      }
      patterns.add(pattern);
    }
    return List.copyOf(patterns);
  }

  private static Map<String, String> texts(ConfigNode node) throws ConfigException {
    Map<String, String> texts = new TreeMap<>();
    for (Map.Entry<String, ConfigNode> each :
        node.object("{\"search\": \"Finds pages\"}").entrySet()) {
      texts.put(each.getKey(), each.getValue().scalar("\"text\""));
    }
    return Collections.unmodifiableMap(texts);
  }

  private String word(ConfigNode node) throws ConfigException {
    return node.text() == null ? "" : variables.expand(node, "").strip().toLowerCase(Locale.ROOT);
  }
}
