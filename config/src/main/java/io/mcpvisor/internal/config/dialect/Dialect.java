package io.mcpvisor.internal.config.dialect;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.ConfigParser;
import io.mcpvisor.internal.config.file.InvisibleCharacters;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One tool's config format. A dialect finds the servers in a file, and translates each entry into
 * mcpvisor's keys. The file's structure shows where the servers are. Its path shows which tool owns
 * it, and that decides what an unset variable and a {@code timeout} with no unit mean.
 *
 * @param name the tool's title, or {@link #COMMON} if the tool is unknown
 * @param timeoutUnit the unit of a {@code timeout} that is only a number; empty if unknown
 * @param containers the objects whose members are server entries
 */
public record Dialect(String name, String timeoutUnit, List<ConfigNode> containers) {
  public static final String ONE_MCP = "1MCP";
  public static final String OPEN_CODE = "OpenCode";
  static final String COMMON = "mcpServers";

  private static final String DSH_PLUGIN = "@deepseek-ai/dsh-mcp-client";
  private static final List<String> NOT_SERVERS = List.of("$schema", "serverDefaults", "mcpvisor");

  /** Identifies a client by the name of the file or of its folder, where the structure cannot. */
  private static final Map<String, KnownClient> PLACES =
      Map.ofEntries(
          Map.entry(".claude.json", KnownClient.CLAUDE_CODE),
          Map.entry(".mcp.json", KnownClient.CLAUDE_CODE),
          Map.entry("claude_desktop_config.json", KnownClient.CLAUDE_DESKTOP),
          Map.entry("mcp-config.json", KnownClient.COPILOT),
          Map.entry("mcp_settings.json", KnownClient.ROO),
          Map.entry(".copilot", KnownClient.COPILOT),
          Map.entry(".cursor", KnownClient.CURSOR),
          Map.entry(".gemini", KnownClient.GEMINI),
          Map.entry(".kimi-code", KnownClient.KIMI_CODE),
          Map.entry(".qwen", KnownClient.QWEN),
          Map.entry(".roo", KnownClient.ROO),
          Map.entry("windsurf", KnownClient.WINDSURF));

  public static Dialect of(Path file, ConfigNode root, Consumer<String> warnings)
      throws ConfigException {
    String fileName = String.valueOf(file.getFileName());
    if (root.items() != null && ConfigParser.Format.of(file) == ConfigParser.Format.YAML) {
      return of(KnownClient.DSH, List.of(plugins(root)));
    }
    root.object("{\"mcpServers\": {}}");
    ConfigNode usual = root.get("mcpServers");
    if (usual != null && usual.items() != null) {
      return of(KnownClient.CONTINUE, List.of(byName(usual, warnings)));
    }
    ConfigNode mcp = root.get("mcp");
    ConfigNode nested = mcp == null ? root.get("mcp.servers") : mcp.get("servers");
    List<ConfigNode> common =
        present(usual, root.get("mcpTemplates"), ofThisProject(root, warnings));
    if (!common.isEmpty()) {
      for (ConfigNode other :
          present(root.get("servers"), root.get("mcp_servers"), root.get("context_servers"))) {
        warnings.accept(
            other.says(
                "is a second list of servers, and is left out. Move its entries into \"mcpServers\"."));
      }
      return byPlace(file, common);
    } else if (isBareMap(root)) {
      return byPlace(file, List.of(bareEntries(root)));
    } else if (root.get("mcp_servers") != null) {
      return of(KnownClient.CODEX, present(root.get("mcp_servers")));
    } else if (root.get("context_servers") != null) {
      return of(KnownClient.ZED, present(root.get("context_servers")));
    } else if (root.get("servers") != null
        || (nested != null && !fileName.startsWith("opencode"))) {
      return of(KnownClient.VSCODE, present(root.get("servers"), nested));
    } else if (mcp != null && !List.of(".gemini", ".qwen").contains(folderName(file))) {
      return of(KnownClient.OPENCODE, present(nested != null ? nested : mcp));
    }
    String hint =
        DidYouMean.nearest("mcpServers", root.membersOrNone().keySet())
            .map(key -> " Rename " + Text.quoted(key) + "." + InvisibleCharacters.hint(key))
            .orElse(
                " Put your servers in one: {\"mcpServers\": {\"NAME\": {\"command\": \"...\"}}}.");
    throw root.wrong("has no \"mcpServers\" object, nor any other tool's list of servers." + hint);
  }

  private static Dialect of(KnownClient client, List<ConfigNode> containers) {
    String timeoutUnit =
        switch (client) {
          case CLINE, ROO, ZED -> "s";
          case CLAUDE_CODE, COPILOT, DSH, GEMINI, OPENCODE, QWEN, VSCODE -> "ms";
          default -> "";
        };
    return new Dialect(client.title(), timeoutUnit, containers);
  }

  private static Dialect byPlace(Path file, List<ConfigNode> containers) {
    String fileName = String.valueOf(file.getFileName());
    if (folderName(file).equals("1mcp")) {
      return new Dialect(ONE_MCP, "ms", containers);
    }
    KnownClient client =
        fileName.startsWith("cline_")
            ? KnownClient.CLINE
            : PLACES.getOrDefault(fileName, PLACES.get(folderName(file)));
    return client == null ? new Dialect(COMMON, "", containers) : of(client, containers);
  }

  /** Returns the dialect for a file that is known to belong to this client, whatever its path. */
  public Dialect ownedBy(KnownClient client) {
    return of(client, containers);
  }

  public Optional<KnownClient> client() {
    return KnownClient.named(name);
  }

  boolean is(KnownClient client) {
    return name.equals(client.title());
  }

  /** Returns what the tool does with a variable that is not set. */
  UnsetVariables unsetVariables() {
    return client()
        .map(
            client ->
                switch (client) {
                  case CURSOR, OPENCODE, VSCODE, WINDSURF -> UnsetVariables.EMPTY;
                  case GEMINI -> UnsetVariables.SHELL;
                  case CONTINUE, DSH -> UnsetVariables.INVALID;
                  default -> UnsetVariables.KEEP;
                })
        .orElse(name.equals(ONE_MCP) ? UnsetVariables.KEEP : UnsetVariables.INVALID);
  }

  /** Returns each entry by its server's name, in mcpvisor's keys and with the file's defaults. */
  public Map<String, ConfigNode> entries(ConfigNode root, Consumer<String> warnings)
      throws ConfigException {
    ConfigNode misplaced = root.get(SandboxKeys.ENABLED);
    if (misplaced != null && !root.textOf(SandboxKeys.ENABLED).equalsIgnoreCase("false")) {
      throw misplaced.wrong(
          "confines no server here. Move it into an entry, or into serverDefaults.");
    }
    ConfigNode defaults = root.get("serverDefaults");
    if (defaults != null) {
      defaults.object("{\"callTimeout\": \"10m\"}");
    } else if (is(KnownClient.OPENCODE)) {
      ConfigNode timeout = root.find("mcp", "servers") == null ? null : root.find("mcp", "timeout");
      defaults = timeout == null ? null : timeout.asObject(Map.of("timeout", timeout));
    }
    Map<String, ConfigNode> entries = new LinkedHashMap<>();
    for (ConfigNode container : containers) {
      for (Map.Entry<String, ConfigNode> each :
          container.object("{\"NAME\": {\"command\": \"npx\"}}").entrySet()) {
        ConfigNode entry = each.getValue();
        if (is(KnownClient.ZED) && entry.get("command") == null && entry.get("url") == null) {
          warnings.accept(
              entry.says(
                  "belongs to an extension of Zed's and has no command, so it is left out. Add the command that the extension runs."));
        } else {
          entries.put(
              each.getKey(),
              entry.members() == null
                  ? entry
                  : new KeyAliases(this)
                      .toOurs(entry, defaults, container.path().equals("mcpTemplates")));
        }
      }
    }
    return entries;
  }

  /**
   * Whether the file is a map of servers with nothing around it, as in a plugin. A client's
   * settings can contain a {@code command} too, so every member must look like an entry.
   */
  public static boolean isBareMap(ConfigNode root) {
    List<ConfigNode> entries = List.copyOf(bareEntries(root).membersOrNone().values());
    return entries.stream().anyMatch(Dialect::namesAServer)
        && entries.stream()
            .allMatch(
                entry ->
                    entry.membersOrNone().keySet().stream().anyMatch(UnknownKeys::isKnownOrNear))
        && root.get("statusLine") == null;
  }

  private static boolean namesAServer(ConfigNode entry) {
    return Stream.of("command", "url", "httpUrl", "serverUrl")
        .map(entry::get)
        .anyMatch(value -> value != null && value.members() == null);
  }

  private static ConfigNode bareEntries(ConfigNode root) {
    Map<String, ConfigNode> entries = new LinkedHashMap<>(root.membersOrNone());
    entries.keySet().removeIf(key -> NOT_SERVERS.contains(key) || key.startsWith("//"));
    return root.asObject(entries);
  }

  /** Turns Continue's list, in which each entry has a {@code name}, into an object. */
  private static ConfigNode byName(ConfigNode list, Consumer<String> warnings) {
    Map<String, ConfigNode> servers = new LinkedHashMap<>();
    for (ConfigNode entry : list.itemsOrNone()) {
      if (entry.get("uses") != null) {
        warnings.accept(
            entry.says(
                "refers to a block that Continue fetches, so it is left out. Write its name and its command here."));
      } else if (entry.textOf("name").isEmpty()) {
        warnings.accept(entry.says("has no \"name\", so it is left out. Give it one."));
      } else if (servers.put(entry.textOf("name"), entry) != null) {
        warnings.accept(
            entry.says("has the name of an earlier entry, and takes its place. Rename one."));
      }
    }
    return list.asObject(servers);
  }

  private static String folderName(Path file) {
    Path parent = file.toAbsolutePath().normalize().getParent();
    return parent == null ? "" : String.valueOf(parent.getFileName());
  }

  /**
   * Returns Claude Code's servers for the working folder. The user's file has those of every
   * project.
   */
  private static @Nullable ConfigNode ofThisProject(ConfigNode root, Consumer<String> warnings) {
    ConfigNode projects = root.get("projects");
    ConfigNode ours = null;
    for (Map.Entry<String, ConfigNode> project :
        (projects == null ? Map.<String, ConfigNode>of() : projects.membersOrNone()).entrySet()) {
      ConfigNode servers = project.getValue().get("mcpServers");
      if (isFolder(project.getKey(), Path.of(""))) {
        ours = servers;
      } else if (servers != null && !servers.membersOrNone().isEmpty()) {
        warnings.accept(
            servers.says(
                "is for another folder, so it is left out. Run mcpvisor in that folder to use it."));
      }
    }
    return ours;
  }

  /** Whether a key of Claude Code's {@code projects} names this folder. */
  static boolean isFolder(String key, Path folder) {
    return key.replace('\\', '/').equals(folder.toAbsolutePath().toString().replace('\\', '/'));
  }

  /** Turns dsh's list of plugins into an object of servers. Other kinds of plugins are ignored. */
  private static ConfigNode plugins(ConfigNode root) {
    Map<String, ConfigNode> servers = new LinkedHashMap<>();
    for (ConfigNode plugin :
        root.all().filter(node -> node.textOf("name").equals(DSH_PLUGIN)).toList()) {
      ConfigNode config = requireNonNullElse(plugin.get("config"), plugin);
      Map<String, ConfigNode> entry = new LinkedHashMap<>(config.membersOrNone());
      entry.computeIfAbsent("disabled", plugin::get);
      servers.put(
          config.textOf("serverName").isEmpty() ? plugin.textOf("id") : config.textOf("serverName"),
          config.asObject(entry));
    }
    return root.asObject(servers);
  }

  private static List<ConfigNode> present(@Nullable ConfigNode... nodes) {
    return Stream.of(nodes).filter(Objects::nonNull).toList();
  }
}
