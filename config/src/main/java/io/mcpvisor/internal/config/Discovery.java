package io.mcpvisor.internal.config;

import io.mcpvisor.internal.process.CommandLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** Finds the config files of this user. A project's folder is never looked into. */
public final class Discovery {
  private Discovery() {}

  /** Our own file, or else 1MCP's if only that exists. */
  public static Path defaultFile(Map<String, String> environment) {
    Path own = UserFolders.configFile(environment);
    return Files.exists(own) || !Files.exists(oneMcp(environment)) ? own : oneMcp(environment);
  }

  /** The file of each client that has one, by the client's name. */
  public static Map<Path, String> clients(Map<String, String> environment) {
    Path home = UserFolders.home(environment);
    Path apps = UserFolders.applications(environment);
    Path codex =
        environment.containsKey("CODEX_HOME")
            ? Path.of(environment.get("CODEX_HOME"))
            : home.resolve(".codex");
    Map<Path, String> files = new LinkedHashMap<>();
    files.put(oneMcp(environment), "1MCP");
    files.put(apps.resolve("Claude/claude_desktop_config.json"), "Claude Desktop");
    files.put(home.resolve(".claude.json"), "Claude Code");
    files.put(home.resolve(".cursor/mcp.json"), "Cursor");
    files.put(apps.resolve("Code/User/mcp.json"), "VS Code");
    files.put(apps.resolve("Code/User/settings.json"), "VS Code");
    files.put(codex.resolve("config.toml"), "Codex");
    files.put(home.resolve(".gemini/settings.json"), "Gemini CLI");
    files.put(home.resolve(".codeium/windsurf/mcp_config.json"), "Windsurf");
    files.put(home.resolve(".config/zed/settings.json"), "Zed");
    files.put(home.resolve(".config/opencode/opencode.json"), "OpenCode");
    files.put(home.resolve(".config/opencode/opencode.jsonc"), "OpenCode");
    files.put(home.resolve(".cline/data/settings/cline_mcp_settings.json"), "Cline");
    files.put(home.resolve(".kimi-code/mcp.json"), "kimi-code");
    files.put(home.resolve(".dsh/cordis.patch.yml"), "dsh");
    files.keySet().removeIf(file -> !Files.isRegularFile(file));
    return files;
  }

  private static Path oneMcp(Map<String, String> environment) {
    return (CommandLookup.WINDOWS
            ? UserFolders.applications(environment)
            : UserFolders.home(environment).resolve(".config"))
        .resolve("1mcp/mcp.json");
  }
}
