package io.mcpvisor.internal.config.edit;

import static io.mcpvisor.internal.config.splice.Document.plus;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.dialect.KeyAliases;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.splice.Document;
import io.mcpvisor.internal.config.splice.TomlEdit;
import io.mcpvisor.internal.config.splice.YamlEdit;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The servers of a config file in any format and dialect. Each change returns a new list, and
 * nothing is written.
 */
public final class ServerList {
  private static final String SERVERS = "mcpServers";
  private static final Set<String> OUR_OTHER_KEYS = Set.of("$schema", "serverDefaults", "mcpvisor");

  private final Document document;
  private final Dialect dialect;

  private ServerList(Document document) throws ConfigException {
    this.document = document;
    this.dialect = Dialect.of(document.file().path(), document.root(), warning -> {});
  }

  /** Parses a file. If it has no list of servers and could have one, an empty list is added. */
  public static ServerList of(TextFile file) throws ConfigException {
    Document document = Document.of(file);
    ConfigNode root = document.root();
    Json emptyList = Json.of(List.of());
    boolean isYaml = document instanceof YamlEdit;
    if (root.items() != null || root.get(SERVERS) != null || root.get("mcp_servers") != null) {
      return new ServerList(document);
    } else if (document instanceof TomlEdit) {
      return new ServerList(document.put(List.of("mcp_servers"), Json.EMPTY_OBJECT));
    }
    Set<String> keys = root.object("{\"mcpServers\": {}}").keySet();
    if (isYaml && keys.isEmpty() && isDshFile(file.path())) {
      document = document.put(List.of(), emptyList);
    } else if (isYaml && keys.contains("name") && keys.contains("version")) {
      document = document.put(List.of(SERVERS), emptyList); // Continue's config has these keys.
    } else if (keys.contains(SERVERS) || OUR_OTHER_KEYS.containsAll(keys)) {
      document = document.put(List.of(SERVERS), Json.EMPTY_OBJECT);
    }
    return new ServerList(document);
  }

  public TextFile file() {
    return document.file();
  }

  public boolean has(String name) {
    return entries().containsKey(name);
  }

  /**
   * Returns whether only mcpvisor reads this file, and its defaults do not say which variables a
   * server inherits.
   */
  boolean leavesVariablesOpen() {
    return dialect.client().isEmpty()
        && !dialect.name().equals(Dialect.ONE_MCP)
        && Stream.of("envFilter", "inheritParentEnv")
            .allMatch(key -> document.root().find("serverDefaults", key) == null);
  }

  /** Adds an entry that uses mcpvisor's keys, and converts it to this file's format. */
  public ServerList add(String name, Json entry) throws ConfigException {
    ConfigNode container = dialect.containers().get(0);
    if (container.path().equals("mcpTemplates") || container.path().startsWith("projects.")) {
      return new ServerList(document.put(List.of(SERVERS, name), entry));
    }
    List<String> keys = document.keysOf(container);
    List<ConfigNode> items = requireNonNull(document.find(keys)).items();
    if (items != null) {
      Json item = keys.isEmpty() ? forDsh(name, entry) : forContinue(name, entry);
      return new ServerList(document.put(plus(keys, Integer.toString(items.size())), item));
    } else if (dialect.name().equals(Dialect.OPEN_CODE)) {
      return new ServerList(document.put(plus(keys, name), KnownClient.forOpenCode(entry)));
    }
    Json spelled =
        keys.equals(List.of("mcp_servers"))
            ? entry.with("http_headers", entry.get("headers")).without("headers")
            : entry;
    return new ServerList(document.put(plus(keys, name), spelled));
  }

  /** Removes every entry of this name, since a hidden duplicate would otherwise take effect. */
  public ServerList remove(String name) throws ConfigException {
    List<String> keys = keysOf(name);
    // If a dsh patch inserts only this plugin, the whole patch is removed.
    if (isDsh()
        && keys.size() == 3
        && requireNonNull(document.find(keys.subList(0, 1))).membersOrNone().size() == 1
        && requireNonNull(document.find(keys.subList(0, 2))).itemsOrNone().size() == 1) {
      keys = keys.subList(0, 1);
    }
    ServerList rest = of(document.remove(keys).file());
    return rest.has(name) ? rest.remove(name) : rest;
  }

  /**
   * Sets {@code enabled} or {@code disabled}: whichever the entry has, or else its client reads.
   */
  ServerList setEnabled(String name, boolean enabled) throws ConfigException {
    List<String> keys = keysOf(name);
    ConfigNode entry = requireNonNull(document.find(keys));
    boolean saysEnabled =
        entry.get("enabled") != null
            || (keys.size() == 2
                && Set.of("mcp", "mcp_servers", "context_servers").contains(keys.get(0)));
    Document edited = document;
    if (saysEnabled) {
      edited = edited.put(plus(keys, "enabled"), Json.of(enabled));
    }
    if (!saysEnabled || entry.get("disabled") != null) {
      edited = edited.put(plus(keys, "disabled"), Json.of(!enabled));
    }
    return new ServerList(edited);
  }

  /**
   * Adds a tool to the entry's own list of disabled tools, or removes it, under the key that its
   * client reads.
   */
  ServerList setToolEnabled(String name, String tool, boolean enabled) throws ConfigException {
    List<String> outer = keysOf(name);
    List<String> keys = isDsh() ? plus(outer, "config") : outer;
    ConfigNode entry = requireNonNull(document.find(keys));
    String key =
        Stream.of("disabledTools", "disabled_tools", "excludeTools")
            .filter(each -> entry.get(each) != null)
            .findFirst()
            .orElse(keys.get(0).equals("mcp_servers") ? "disabled_tools" : "disabledTools");
    Set<String> tools = new LinkedHashSet<>();
    Stream.ofNullable(entry.get(key))
        .flatMap(KeyAliases::names)
        .forEach(each -> tools.add(requireNonNullElse(each.text(), "").strip()));
    if (enabled ? !tools.remove(tool) : !tools.add(tool)) {
      return this;
    }
    return new ServerList(
        tools.isEmpty()
            ? document.remove(plus(keys, key))
            : document.put(plus(keys, key), Json.of(tools)));
  }

  /** Returns the keys that lead to the effective entry of this name, or in dsh to its plugin. */
  private List<String> keysOf(String name) throws ConfigException {
    ConfigNode entry = entries().get(name);
    if (entry == null) {
      throw new ConfigException(
          file().path()
              + " has no server "
              + Text.quoted(name)
              + "."
              + DidYouMean.hint(name, entries().keySet())
              + " Run mcpvisor mcp list for the names.");
    }
    List<String> keys = document.keysOf(entry);
    return isDsh() && keys.get(keys.size() - 1).equals("config")
        ? keys.subList(0, keys.size() - 1)
        : keys;
  }

  private Map<String, ConfigNode> entries() {
    Map<String, ConfigNode> entries = new LinkedHashMap<>();
    dialect.containers().forEach(container -> entries.putAll(container.membersOrNone()));
    return entries;
  }

  private boolean isDsh() {
    return document.root().items() != null;
  }

  private static boolean isDshFile(Path file) {
    return String.valueOf(file.getFileName()).startsWith("cordis");
  }

  private static Json forDsh(String name, Json entry) {
    Json config =
        entry
            .without("type")
            .with("serverName", name)
            .with("transport", entry.has("url") ? "streamable-http" : "stdio");
    Json plugin =
        Json.object("id", "mcp-" + name)
            .with("name", "@deepseek-ai/dsh-mcp-client")
            .with("config", config);
    return Json.object("insert", List.of(plugin));
  }

  private static Json forContinue(String name, Json entry) {
    Json item = Json.object("name", name);
    for (Map.Entry<String, Json> field : entry.without("headers").fields().entrySet()) {
      item = item.with(field.getKey(), field.getValue());
    }
    if (entry.has("url") && !entry.get("type").text().equals("sse")) {
      item = item.with("type", "streamable-http");
    }
    return entry.has("headers")
        ? item.with("requestOptions", Json.object("headers", entry.get("headers")))
        : item;
  }
}
