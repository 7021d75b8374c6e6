package io.mcpvisor.internal.config;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.system.Platform;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The clients whose files mcpvisor can find and write, and how each spells a server. */
public enum KnownClient {
  CLAUDE_DESKTOP("Claude Desktop"),
  CLAUDE_CODE("Claude Code"),
  CURSOR("Cursor"),
  VSCODE("VS Code"),
  CODEX("Codex"),
  GEMINI("Gemini CLI"),
  WINDSURF("Windsurf"),
  ZED("Zed"),
  OPENCODE("OpenCode"),
  CLINE("Cline"),
  KIMI_CODE("kimi-code"),
  DSH("dsh");

  private final String title;

  KnownClient(String title) {
    this.title = title;
  }

  /** By its id or its title, however that is joined or capitalized. */
  public static Optional<KnownClient> named(String name) {
    UnaryOperator<String> plain = text -> text.replaceAll("[\\s_-]", "").toLowerCase(Locale.ROOT);
    return Stream.of(values())
        .filter(
            client ->
                Stream.of(client.id(), client.title).map(plain).anyMatch(plain.apply(name)::equals))
        .findFirst();
  }

  public static List<String> ids() {
    return Stream.of(values()).map(KnownClient::id).toList();
  }

  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public String title() {
    return title;
  }

  public boolean takesUrls() {
    return this != CLAUDE_DESKTOP;
  }

  /** The file to write. */
  public Path file(Map<String, String> environment) {
    List<Path> files = files(environment);
    return this == OPENCODE && Files.exists(files.get(1)) ? files.get(1) : files.get(0);
  }

  /** Every file that may hold its servers. */
  List<Path> files(Map<String, String> environment) {
    Path home = UserFolders.home(environment);
    Path apps = UserFolders.applications(environment);
    Path codex =
        environment.containsKey("CODEX_HOME")
            ? Path.of(environment.get("CODEX_HOME"))
            : home.resolve(".codex");
    return switch (this) {
      case CLAUDE_DESKTOP -> List.of(apps.resolve("Claude/claude_desktop_config.json"));
      case CLAUDE_CODE -> List.of(home.resolve(".claude.json"));
      case CURSOR -> List.of(home.resolve(".cursor/mcp.json"));
      case VSCODE ->
          List.of(apps.resolve("Code/User/mcp.json"), apps.resolve("Code/User/settings.json"));
      case CODEX -> List.of(codex.resolve("config.toml"));
      case GEMINI -> List.of(home.resolve(".gemini/settings.json"));
      case WINDSURF -> List.of(home.resolve(".codeium/windsurf/mcp_config.json"));
      case ZED ->
          List.of(
              Platform.isWindows()
                  ? apps.resolve("Zed/settings.json")
                  : home.resolve(".config/zed/settings.json"));
      case OPENCODE ->
          List.of(
              home.resolve(".config/opencode/opencode.json"),
              home.resolve(".config/opencode/opencode.jsonc"));
      case CLINE -> List.of(home.resolve(".cline/data/settings/cline_mcp_settings.json"));
      case KIMI_CODE -> List.of(home.resolve(".kimi-code/mcp.json"));
      case DSH -> List.of(home.resolve(".dsh/cordis.patch.yml"));
    };
  }

  /** The keys that lead to its servers in a JSON file. */
  List<String> container(Node root) {
    Node mcp = root.get("mcp");
    return switch (this) {
      case VSCODE -> List.of("servers");
      case ZED -> List.of("context_servers");
      case OPENCODE ->
          mcp != null && mcp.get("servers") != null ? List.of("mcp", "servers") : List.of("mcp");
      default -> List.of("mcpServers");
    };
  }

  /**
   * An entry with a {@code url}, or with {@code command}, {@code args} and {@code env}, in its
   * words.
   */
  Json spell(Json entry) {
    boolean remote = entry.has("url");
    return switch (this) {
      case CLAUDE_CODE, VSCODE -> entry.with("type", remote ? "http" : "stdio");
      case GEMINI -> entry.with("httpUrl", entry.get("url")).without("url");
      case CLINE -> entry.with("type", remote ? "streamableHttp" : null);
      case WINDSURF -> entry.with("serverUrl", entry.get("url")).without("url");
      case OPENCODE -> ConfigEditor.forOpenCode(entry);
      default -> entry;
    };
  }
}
