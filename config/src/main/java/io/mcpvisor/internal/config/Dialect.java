package io.mcpvisor.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the servers in any tool's file, and puts each entry into our own keys. No two tools give
 * one key two meanings, but for {@code timeout}, so the file's shape is nearly all that must be
 * known.
 *
 * @param timeoutUnit what a bare {@code timeout} counts; empty if that cannot be told
 * @param containers the objects whose members are entries
 */
record Dialect(String name, String timeoutUnit, List<Node> containers) {
  static final String ONE_MCP = "1MCP";
  static final String OPEN_CODE = "OpenCode";
  private static final String GEMINI = "Gemini CLI";
  private static final String DSH_PLUGIN = "@deepseek-ai/dsh-mcp-client";

  static Dialect of(Path file, Node root, Consumer<String> warnings) throws ConfigException {
    String fileName = String.valueOf(file.getFileName());
    Node mcp = root.get("mcp");
    Node nested = mcp == null ? root.get("mcp.servers") : mcp.get("servers");
    if (root.items() != null && Syntax.Format.of(file) == Syntax.Format.YAML) {
      return new Dialect("dsh", "ms", List.of(plugins(root)));
    }
    root.object("{\"mcpServers\": {}}");
    List<Node> common =
        present(root.get("mcpServers"), root.get("mcpTemplates"), ofThisProject(root, warnings));
    if (!common.isEmpty()) {
      for (Node other :
          present(root.get("servers"), root.get("mcp_servers"), root.get("context_servers"))) {
        warnings.accept(
            other.says(
                "is a second list of servers, and is left out. Move its entries into \"mcpServers\"."));
      }
      String name =
          isIn(file, "1mcp")
              ? ONE_MCP
              : isIn(file, ".gemini")
                  ? GEMINI
                  : fileName.equals(".claude.json") || fileName.equals(".mcp.json")
                      ? "Claude Code"
                      : fileName.startsWith("cline_") ? "Cline" : "mcpServers";
      return new Dialect(
          name, name.equals("Cline") ? "s" : name.equals("mcpServers") ? "" : "ms", common);
    } else if (root.get("mcp_servers") != null) {
      return new Dialect("Codex", "", present(root.get("mcp_servers")));
    } else if (root.get("context_servers") != null) {
      return new Dialect("Zed", "s", present(root.get("context_servers")));
    } else if (root.get("servers") != null
        || (nested != null && !fileName.startsWith("opencode"))) {
      return new Dialect("VS Code", "ms", present(root.get("servers"), nested));
    } else if (mcp != null && !isIn(file, ".gemini")) {
      return new Dialect(OPEN_CODE, "ms", present(nested != null ? nested : mcp));
    }
    String cure =
        Spelling.nearest("mcpServers", root.membersOrNone().keySet())
            .map(key -> " Rename " + Text.quoted(key) + ".")
            .orElse(
                " Put your servers in one: {\"mcpServers\": {\"NAME\": {\"command\": \"...\"}}}.");
    throw root.wrong("has no \"mcpServers\" object, nor any other tool's list of servers." + cure);
  }

  /** Each entry by its server's name, complete with the file's defaults. */
  Map<String, Node> entries(Node root, Consumer<String> warnings) throws ConfigException {
    Node defaults = root.get("serverDefaults");
    if (defaults != null) {
      defaults.object("{\"callTimeout\": \"10m\"}");
    }
    Node mcp = root.get("mcp");
    Json geminiLists = name.equals(GEMINI) && mcp != null ? mcp.toJson() : Json.MISSING;
    Map<String, Node> entries = new LinkedHashMap<>();
    for (Node container : containers) {
      for (Map.Entry<String, Node> each :
          container.object("{\"NAME\": {\"command\": \"npx\"}}").entrySet()) {
        Node entry = each.getValue();
        if (name.equals("Zed") && entry.get("command") == null && entry.get("url") == null) {
          warnings.accept(
              entry.says(
                  "belongs to an extension of Zed's and has no command, so it is left out. Add the command that the extension runs."));
        } else if (isBarredBy(geminiLists, each.getKey())) {
          warnings.accept(
              entry.says(
                  "is left out, as \"mcp.allowed\" or \"mcp.excluded\" asks. Change that list to use it."));
        } else {
          entries.put(
              each.getKey(),
              entry.members() == null
                  ? entry
                  : new Spellings(this)
                      .toOurs(entry, defaults, container.path().equals("mcpTemplates")));
        }
      }
    }
    return entries;
  }

  private static boolean isBarredBy(Json lists, String server) {
    List<Json> allowed = lists.get("allowed").items();
    return lists.get("excluded").items().contains(Json.of(server))
        || (!allowed.isEmpty() && !allowed.contains(Json.of(server)));
  }

  private static boolean isIn(Path file, String folder) {
    Path parent = file.toAbsolutePath().normalize().getParent();
    return parent != null && parent.endsWith(folder);
  }

  /**
   * Claude Code keeps each project's servers in the user's file. Only those of our folder are
   * meant.
   */
  private static @Nullable Node ofThisProject(Node root, Consumer<String> warnings) {
    Node projects = root.get("projects");
    Node ours = null;
    for (Map.Entry<String, Node> project :
        (projects == null ? Map.<String, Node>of() : projects.membersOrNone()).entrySet()) {
      Node servers = project.getValue().get("mcpServers");
      if (project
          .getKey()
          .replace('\\', '/')
          .equals(Path.of("").toAbsolutePath().toString().replace('\\', '/'))) {
        ours = servers;
      } else if (servers != null && !servers.membersOrNone().isEmpty()) {
        warnings.accept(
            servers.says(
                "is for another folder, so it is left out. Run mcpvisor in that folder to use it."));
      }
    }
    return ours;
  }

  /** dsh's list of plugins as an object of servers. Those of other kinds are never looked into. */
  private static Node plugins(Node root) {
    Map<String, Node> servers = new LinkedHashMap<>();
    for (Node plugin : root.all().filter(node -> node.textOf("name").equals(DSH_PLUGIN)).toList()) {
      Node config = requireNonNullElse(plugin.get("config"), plugin);
      Map<String, Node> entry = new LinkedHashMap<>(config.membersOrNone());
      entry.computeIfAbsent("disabled", plugin::get);
      servers.put(
          config.textOf("serverName").isEmpty() ? plugin.textOf("id") : config.textOf("serverName"),
          config.asObject(entry));
    }
    return root.asObject(servers);
  }

  private static List<Node> present(@Nullable Node... nodes) {
    return Stream.of(nodes).filter(Objects::nonNull).toList();
  }
}
