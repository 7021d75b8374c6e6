package io.mcpvisor.internal.config.dialect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.file.ConfigNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates other tools' keys in an entry into mcpvisor's keys. */
public record KeyAliases(Dialect dialect) {
  private static final Pattern OPEN_CODE_REFERENCE =
      Pattern.compile("(?<!\\$)\\{(env|file):[^}]++}");

  private static final Map<String, String> RENAMED =
      Map.ofEntries(
          Map.entry("environment", "env"),
          Map.entry("http_headers", "headers"),
          Map.entry("serverUrl", "url"),
          Map.entry("httpUrl", "url"),
          Map.entry("includeTools", "enabledTools"),
          Map.entry("enabled_tools", "enabledTools"),
          Map.entry("excludeTools", "disabledTools"),
          Map.entry("disabled_tools", "disabledTools"));

  /** Another tool's timeout: mcpvisor's name for it, and the unit of a plain number. */
  private record Timeout(String name, String unit) {}

  /** If an entry has two keys for one setting, the key that is listed first here wins. */
  private static final List<Map.Entry<String, Timeout>> TIMEOUTS =
      List.of(
          Map.entry("requestTimeout", new Timeout("callTimeout", "ms")),
          Map.entry("toolTimeoutMs", new Timeout("callTimeout", "ms")),
          Map.entry("toolCallTimeoutMs", new Timeout("callTimeout", "ms")),
          Map.entry("tool_timeout_sec", new Timeout("callTimeout", "s")),
          Map.entry("connectionTimeout", new Timeout("startTimeout", "ms")),
          Map.entry("startupTimeoutMs", new Timeout("startTimeout", "ms")),
          Map.entry("startup_timeout_ms", new Timeout("startTimeout", "ms")),
          Map.entry("startup_timeout_sec", new Timeout("startTimeout", "s")),
          Map.entry("restartDelay", new Timeout("restartDelay", "ms")));

  /** Maps each placeholder of a 1MCP template to the variable that replaces it. */
  private static final Map<String, String> TEMPLATE_VALUES =
      Map.of(
          "project.path",
          "workspaceFolder",
          "project.cwd",
          "workspaceFolder",
          "project.name",
          "workspaceFolderBasename",
          "user.username",
          "USER",
          "user.home",
          "userHome");

  static List<String> keys() {
    return Stream.concat(RENAMED.keySet().stream(), TIMEOUTS.stream().map(Map.Entry::getKey))
        .sorted()
        .toList();
  }

  /** Returns mcpvisor's name for a key that another tool only spells differently. */
  public static String ours(String key) {
    return RENAMED.getOrDefault(key, key);
  }

  public ConfigNode toOurs(ConfigNode written, @Nullable ConfigNode defaults, boolean isTemplate) {
    Map<String, ConfigNode> entry = translate(written);
    if (defaults != null) {
      addDefaults(entry, translate(defaults));
    }
    if (dialect.name().equals(Dialect.ONE_MCP)) {
      entry.putIfAbsent("inheritParentEnv", written.asFlag(false));
    }
    if (dialect.unsetVariables() != UnsetVariables.INVALID) {
      entry.putIfAbsent(UnsetVariables.KEY, written.asText(dialect.unsetVariables().written()));
    }
    if (!isTemplate) {
      return written.asObject(entry);
    }
    ConfigNode options = requireNonNullElse(entry.remove("template"), written.asObject(Map.of()));
    boolean perClient =
        options.textOf("perClient").equals("true") || options.textOf("shareable").equals("false");
    entry.putIfAbsent("scope", written.asText(perClient ? "session" : "workspace"));
    entry.computeIfAbsent("idleTimeout", unused -> withUnit(options.get("idleTimeout"), "ms"));
    return written
        .asObject(entry)
        .rewrite(
            text ->
                Pattern.compile("\\{\\{\\{?\\s*([\\w.]+)\\s*}?}}")
                    .matcher(text)
                    .replaceAll(
                        value ->
                            Matcher.quoteReplacement(
                                TEMPLATE_VALUES.containsKey(value.group(1))
                                    ? "${" + TEMPLATE_VALUES.get(value.group(1)) + "}"
                                    : value.group())));
  }

  private static void addDefaults(Map<String, ConfigNode> entry, Map<String, ConfigNode> defaults) {
    // The entry's own setting overrides a default, also under another key.
    if (entry.containsKey("timeout")) {
      defaults.remove("callTimeout");
    }
    if (entry.containsKey("enabled")) {
      defaults.remove("disabled");
    }
    if (entry.containsKey(SandboxKeys.LISTS)
        && requireNonNull(entry.get(SandboxKeys.LISTS)).members() != null) {
      defaults.remove(SandboxKeys.ENABLED);
    }
    defaults.forEach(
        (key, value) ->
            entry.merge(
                key,
                value,
                (own, common) ->
                    switch (key) {
                      case "env", "headers" -> merge(common, own);
                      case SandboxKeys.LISTS -> SandboxKeys.join(common, own);
                      case "disabledTools" ->
                          own.asList(Stream.concat(names(common), names(own)).toList());
                      default -> own;
                    }));
  }

  /** Returns the names in a list, which may be written as one string with commas. */
  public static Stream<ConfigNode> names(ConfigNode list) {
    String text = list.text();
    return text != null
        ? Stream.of(text.split(",", -1)).map(list::asText)
        : list.items() != null ? list.itemsOrNone().stream() : Stream.of(list);
  }

  private Map<String, ConfigNode> translate(ConfigNode written) {
    ConfigNode source =
        dialect.name().equals(Dialect.OPEN_CODE)
            ? written.rewrite(
                text -> BracedText.replace(OPEN_CODE_REFERENCE, text, found -> "$" + found.group()))
            : dialect.is(KnownClient.CONTINUE)
                ? written.rewrite(
                    text ->
                        text.replaceAll(
                            "\\$\\{\\{\\s*(?:secrets|inputs)\\.(\\w+)\\s*}}", "\\${$1}"))
                : written;
    Map<String, ConfigNode> entry = new LinkedHashMap<>(source.membersOrNone());
    entry.values().removeIf(ConfigNode::isNull);
    lift(entry, "transport"); // Cline nests the command in this key.
    lift(entry, "command"); // Older Zed nests it in this key.
    rename(entry, "path", "command");
    RENAMED.forEach((theirs, ours) -> rename(entry, theirs, ours));

    ConfigNode command = entry.get("command");
    if (command != null && !command.itemsOrNone().isEmpty()) {
      List<ConfigNode> words = command.itemsOrNone();
      entry.put("command", words.get(0));
      entry.merge(
          "args",
          command.asList(words.subList(1, words.size())),
          (more, first) ->
              first.asList(
                  Stream.concat(first.itemsOrNone().stream(), more.itemsOrNone().stream())
                      .toList()));
    }
    translateRequestOptions(entry);
    translateToolLists(entry);
    translateTimeouts(entry);
    translateVariables(entry);
    return entry;
  }

  /** Translates Continue's options for a remote server. Unknown ones stay, so they are reported. */
  private static void translateRequestOptions(Map<String, ConfigNode> entry) {
    ConfigNode options = entry.get("requestOptions");
    if (options != null && options.members() != null) {
      entry.computeIfAbsent("headers", options::get);
      ConfigNode authorities = options.get("caBundlePath");
      if (authorities != null && authorities.text() != null) {
        entry.putIfAbsent("caFile", authorities);
        options = options.with("caBundlePath", null);
      }
      entry.put("requestOptions", options.with("headers", null));
    }
  }

  private void translateToolLists(Map<String, ConfigNode> entry) {
    // Copilot CLI lists the enabled tools. Codex has a table of approvals under the same key.
    ConfigNode tools = entry.get("tools");
    if (tools != null && tools.members() == null && !entry.containsKey("enabledTools")) {
      List<ConfigNode> names = names(tools).toList();
      if (names.stream().allMatch(name -> name.text() != null)) {
        entry.remove("tools");
        if (names.stream().noneMatch(name -> "*".equals(name.text()))) {
          entry.put("enabledTools", tools);
        }
      }
    }
    if (dialect.is(KnownClient.GEMINI) || dialect.is(KnownClient.QWEN)) {
      // These clients also accept "tool(arguments)", and ignore the arguments.
      entry.computeIfPresent(
          "enabledTools", (key, list) -> list.rewrite(name -> name.replaceFirst("\\(.*", "")));
    }
  }

  private void translateTimeouts(Map<String, ConfigNode> entry) {
    ConfigNode phases = entry.get("timeout");
    if (phases != null && phases.members() != null) { // OpenCode has a timeout for each phase.
      entry.remove("timeout");
      entry.computeIfAbsent("startTimeout", unused -> withUnit(phases.get("startup"), "ms"));
      for (String phase : List.of("request", "execution")) {
        entry.computeIfAbsent("callTimeout", unused -> withUnit(phases.get(phase), "ms"));
      }
    }
    for (Map.Entry<String, Timeout> each : TIMEOUTS) {
      ConfigNode value = withUnit(entry.remove(each.getKey()), each.getValue().unit);
      entry.computeIfAbsent(each.getValue().name, unused -> value);
    }
    if (!dialect.timeoutUnit().isEmpty()) {
      ConfigNode value = withUnit(entry.remove("timeout"), dialect.timeoutUnit());
      entry.computeIfAbsent("callTimeout", unused -> value);
    }
  }

  /** Turns keys that name a variable to pass on into references to that variable. */
  private static void translateVariables(Map<String, ConfigNode> entry) {
    for (String key : List.of("env", "env_vars")) {
      ConfigNode list = entry.get(key);
      if (list != null && list.items() != null) {
        Map<String, ConfigNode> values = new LinkedHashMap<>();
        for (ConfigNode item : list.itemsOrNone()) {
          String[] pair = requireNonNullElse(item.text(), item.textOf("name")).split("=", 2);
          values.put(
              pair[0].strip(),
              item.asText(
                  pair.length == 2
                      ? pair[1]
                      : "${" + pair[0].strip() + VariableExpander.IF_SET + "}"));
        }
        entry.remove(key);
        entry.merge("env", list.asObject(values), (own, passed) -> merge(passed, own));
      }
    }
    ConfigNode fromVariables = entry.remove("env_http_headers");
    if (fromVariables != null) {
      entry.merge(
          "headers",
          fromVariables.rewrite(name -> "${" + name + VariableExpander.IF_SET + "}"),
          KeyAliases::merge);
    }
    for (String key : List.of("bearer_token_env_var", "bearerTokenEnvVar")) {
      ConfigNode variable = entry.remove(key);
      if (variable != null) {
        // The client also refuses to connect if the token is not set.
        entry.putIfAbsent(UnsetVariables.KEY, variable.asText(UnsetVariables.INVALID.written()));
        entry.merge(
            "headers",
            variable.asObject(
                Map.of("Authorization", variable.rewrite(name -> "Bearer ${" + name + "}"))),
            KeyAliases::merge);
      }
    }
  }

  private static @Nullable ConfigNode withUnit(@Nullable ConfigNode amount, String unit) {
    return amount != null && String.valueOf(amount.text()).matches("[\\d.]+")
        ? amount.asText(amount.text() + unit)
        : amount;
  }

  private static void lift(Map<String, ConfigNode> entry, String key) {
    ConfigNode inner = entry.get(key);
    if (inner != null && inner.members() != null) {
      entry.remove(key);
      inner.membersOrNone().forEach(entry::putIfAbsent);
    }
  }

  private static void rename(Map<String, ConfigNode> entry, String theirs, String ours) {
    ConfigNode value = entry.remove(theirs);
    entry.computeIfAbsent(ours, unused -> value);
  }

  /**
   * Merges two objects, and the later wins. A later value that is no object stays, to be reported.
   */
  private static ConfigNode merge(ConfigNode earlier, ConfigNode later) {
    Map<String, ConfigNode> both = new LinkedHashMap<>(earlier.membersOrNone());
    both.putAll(later.membersOrNone());
    return later.members() == null ? later : later.asObject(both);
  }
}
