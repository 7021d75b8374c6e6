package io.mcpvisor.internal.config.dialect;

import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.NeighbourFiles;
import io.mcpvisor.internal.settings.NamePatterns;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the client's settings outside an entry that disable a server or a tool, and copies them
 * into the entry.
 */
public final class OffSwitches {
  /** A pattern for the client's tool names. If several rules match a name, the last one wins. */
  private record Rule(String pattern, boolean allows) {}

  private final @Nullable KnownClient client;
  private final ConfigNode root;
  private final NeighbourFiles neighbours;
  private final boolean ofEveryProject;

  /**
   * Reads no file yet.
   *
   * @param ofEveryProject whether settings for projects other than the working folder apply too
   */
  public OffSwitches(
      Dialect dialect, ConfigNode root, NeighbourFiles neighbours, boolean ofEveryProject) {
    this.client = dialect.client().orElse(null);
    this.root = root;
    this.neighbours = neighbours;
    this.ofEveryProject = ofEveryProject;
  }

  /**
   * Whether the allow or exclude list of Gemini CLI or Qwen Code keeps this server from loading.
   */
  public boolean excludes(String server) {
    List<String> allowed = texts(Stream.of(root), "mcp.allowed", "allowMCPServers");
    List<String> excluded = texts(Stream.of(root), "mcp.excluded", "excludeMCPServers");
    return NamePatterns.anyMatches(lowerCase(excluded), lowerCase(server))
        || (!allowed.isEmpty() && !NamePatterns.anyMatches(allowed, server));
  }

  public ConfigNode applyTo(String server, ConfigNode entry) {
    if (entry.members() == null) {
      return entry;
    }
    Set<String> enabled = new LinkedHashSet<>(List.of("*"));
    Set<String> disabled = new LinkedHashSet<>();
    if (client != null) {
      for (Rule rule : rules(client)) {
        for (String tools : ToolNames.matchedBy(rule.pattern, client, server, "")) {
          apply(rule.allows, tools, enabled, disabled);
        }
      }
    }
    if (enabled.isEmpty() || isOff(server)) {
      return entry.with("disabled", entry.asFlag(true));
    }
    ConfigNode limited = withSandbox(entry);
    if (!enabled.contains("*") && entry.get("enabledTools") == null) {
      limited =
          limited.with("enabledTools", entry.asList(enabled.stream().map(entry::asText).toList()));
    }
    if (!disabled.isEmpty()) {
      Stream<ConfigNode> own =
          Stream.ofNullable(entry.get("disabledTools")).flatMap(KeyAliases::names);
      limited =
          limited.with(
              "disabledTools",
              entry.asList(Stream.concat(own, disabled.stream().map(entry::asText)).toList()));
    }
    return limited;
  }

  /** Gemini CLI and Qwen Code start their local servers inside their own sandbox. */
  private ConfigNode withSandbox(ConfigNode entry) {
    ConfigNode sandbox =
        root.get("sandbox") != null ? root.get("sandbox") : root.find("tools", "sandbox");
    boolean confines =
        (client == KnownClient.GEMINI || client == KnownClient.QWEN)
            && entry.get("command") != null
            && sandbox != null
            && !sandbox.textOf("enabled").equals("false");
    return confines ? entry.with("tools.sandbox", sandbox) : SandboxKeys.withListsOf(root, entry);
  }

  /**
   * Adds one rule to the two lists. If they cannot express the rule exactly, the tool is disabled.
   */
  private static void apply(
      boolean allows, String tools, Set<String> enabled, Set<String> disabled) {
    if (tools.equals("*")) {
      enabled.clear();
      disabled.clear();
    }
    if (allows) {
      enabled.add(tools);
      disabled.remove(tools);
    } else if (!tools.equals("*")) {
      disabled.add(tools.replace('?', '*'));
    }
  }

  private boolean isOff(String server) {
    if (client == KnownClient.GEMINI) {
      return neighbours
          .read("mcp-server-enablement.json")
          .map(states -> states.get(lowerCase(server).strip()))
          .anyMatch(state -> state != null && state.textOf("enabled").equals("false"));
    }
    Stream<ConfigNode> settings =
        client == KnownClient.COPILOT
            ? neighbours.read("settings.json", "config.json")
            : client == KnownClient.CLAUDE_CODE ? claudeSettings() : Stream.empty();
    List<ConfigNode> places =
        Stream.of(Stream.of(root), projects(), settings).flatMap(s -> s).toList();
    boolean isProjectFile = root.place().file().endsWith(".mcp.json");
    return texts(places.stream(), "disabledMcpServers").contains(server)
        || (isProjectFile && texts(places.stream(), "disabledMcpjsonServers").contains(server))
        || places.stream()
            .flatMap(place -> items(place.get("deniedMcpServers")))
            .anyMatch(denied -> denied.textOf("serverName").equals(server));
  }

  private Stream<ConfigNode> projects() {
    return members(root.get("projects"))
        .filter(project -> ofEveryProject || Dialect.isFolder(project.getKey(), Path.of("")))
        .map(Map.Entry::getValue);
  }

  /**
   * Reads Claude Code's settings. With {@code CLAUDE_CONFIG_DIR} they are beside the user's file.
   */
  private Stream<ConfigNode> claudeSettings() {
    return neighbours.read(".claude/settings.json", ".claude/settings.local.json", "settings.json");
  }

  private List<Rule> rules(KnownClient owner) {
    List<String> denied =
        switch (owner) {
          case CLAUDE_CODE -> texts(claudeSettings(), "permissions.deny");
          case GEMINI, QWEN ->
              texts(Stream.of(root), "tools.exclude", "excludeTools", "permissions.deny");
          case KIMI_CODE ->
              neighbours.read("config.toml").flatMap(OffSwitches::deniedInKimiCode).toList();
          default -> List.of();
        };
    return owner == KnownClient.OPENCODE
        ? openCodeRules()
        : denied.stream().map(pattern -> new Rule(pattern, false)).toList();
  }

  private static Stream<String> deniedInKimiCode(ConfigNode config) {
    return Stream.concat(
        items(config.find("permission", "rules"))
            .filter(rule -> rule.textOf("decision").equals("deny"))
            .map(rule -> rule.textOf("pattern")),
        texts(Stream.of(config), "tools.disabled").stream());
  }

  private List<Rule> openCodeRules() {
    List<Rule> rules = new ArrayList<>();
    members(root.get("tools"))
        .forEach(
            rule -> rules.add(new Rule(rule.getKey(), !"false".equals(rule.getValue().text()))));
    if (root.textOf("permission").equals("deny")) {
      rules.add(new Rule("*", false));
    }
    members(root.get("permission"))
        .forEach(
            rule -> {
              ConfigNode action = rule.getValue();
              boolean denies = "deny".equals(action.text()) || action.textOf("*").equals("deny");
              rules.add(new Rule(rule.getKey(), !denies));
            });
    items(root.get("permissions"))
        .filter(rule -> rule.textOf("resource").matches("\\*?"))
        .forEach(
            rule ->
                rules.add(new Rule(rule.textOf("action"), !rule.textOf("effect").equals("deny"))));
    return rules;
  }

  /** Collects the strings in the lists at these dotted paths. */
  private static List<String> texts(Stream<ConfigNode> objects, String... paths) {
    return objects
        .flatMap(
            object -> Stream.of(paths).flatMap(path -> items(object.find(path.split("\\.", -1)))))
        .map(ConfigNode::text)
        .filter(Objects::nonNull)
        .toList();
  }

  private static Stream<ConfigNode> items(@Nullable ConfigNode list) {
    return list == null ? Stream.empty() : list.itemsOrNone().stream();
  }

  private static Stream<Map.Entry<String, ConfigNode>> members(@Nullable ConfigNode object) {
    return object == null ? Stream.empty() : object.membersOrNone().entrySet().stream();
  }

  private static List<String> lowerCase(List<String> names) {
    return names.stream().map(OffSwitches::lowerCase).toList();
  }

  private static String lowerCase(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
