package io.mcpvisor.internal.config.dialect;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.os.Platform;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds each client's config files, following the environment variables that move them. */
public final class ClientFiles {
  /** VS Code and its forks, in which the extensions Cline and Roo Code keep their settings. */
  private static final List<String> EDITORS =
      List.of("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf");

  private static final String CONTINUE_BLOCKS = "mcpServers/*.{yaml,yml,json}";

  private final Map<String, String> environment;
  private final Path home;
  private final Path applications;

  public ClientFiles(Map<String, String> environment) {
    this.environment = environment;
    this.home = UserFolders.home(environment);
    this.applications = UserFolders.applications(environment);
  }

  /** Returns the folder of the client's settings for this user. It need not exist. */
  public Path folder(KnownClient client) {
    return switch (client) {
      case CLAUDE_DESKTOP -> applications.resolve("Claude");
      case CLAUDE_CODE -> moved("CLAUDE_CONFIG_DIR", home.resolve(".claude"));
      case CURSOR -> home.resolve(".cursor");
      case VSCODE -> editorFolder("Code");
      case CODEX -> moved("CODEX_HOME", home.resolve(".codex"));
      case GEMINI -> moved("GEMINI_CLI_HOME", home).resolve(".gemini");
      case WINDSURF -> home.resolve(".codeium/windsurf");
      case ZED ->
          Platform.CURRENT == Platform.MAC
              ? home.resolve(".config/zed")
              : applications.resolve(Platform.isWindows() ? "Zed" : "zed");
      case OPENCODE -> moved("XDG_CONFIG_HOME", home.resolve(".config")).resolve("opencode");
      case CLINE ->
          moved("CLINE_DATA_DIR", moved("CLINE_DIR", home.resolve(".cline")).resolve("data"))
              .resolve("settings");
      case KIMI_CODE -> moved("KIMI_CODE_HOME", home.resolve(".kimi-code"));
      case DSH -> moved("DSH_HOME", home.resolve(".dsh"));
      case QWEN -> moved("QWEN_HOME", home.resolve(".qwen"));
      case COPILOT -> moved("COPILOT_HOME", home.resolve(".copilot"));
      case CONTINUE -> moved("CONTINUE_GLOBAL_DIR", home.resolve(".continue"));
      case ROO -> editorFolder("Code").resolve("globalStorage/rooveterinaryinc.roo-cline/settings");
    };
  }

  /** Returns the user's files that exist and may hold servers of this client. */
  public List<Path> ofUser(KnownClient client) {
    return existing(Stream.concat(mainFiles(client).stream(), otherFiles(client)));
  }

  /** Returns the files of a project that exist and may hold servers of this client. */
  public static List<Path> ofProject(KnownClient client, Path project) {
    return existing(placesOfProject(client, project).stream());
  }

  /** Returns where the client looks for a project's servers, whether or not the files exist. */
  public static List<Path> placesOfProject(KnownClient client, Path project) {
    Stream<Path> places =
        switch (client) {
          case CLAUDE_DESKTOP, WINDSURF, CLINE, DSH -> Stream.empty();
          case CLAUDE_CODE -> in(project, ".mcp.json");
          case CURSOR -> in(project, ".cursor/mcp.json");
          case VSCODE -> in(project, ".vscode/mcp.json", ".vscode/settings.json", ".mcp.json");
          case CODEX -> in(project, ".codex/config.toml");
          case GEMINI -> in(project, ".gemini/settings.json");
          case ZED -> in(project, ".zed/settings.json");
          case OPENCODE ->
              Stream.of(project, project.resolve(".opencode")).flatMap(ClientFiles::openCodeFiles);
          case KIMI_CODE -> in(project, ".kimi-code/mcp.json", ".mcp.json");
          case QWEN -> in(project, ".qwen/settings.json");
          case COPILOT -> in(project, ".github/mcp.json", ".mcp.json");
          case CONTINUE -> matching(project.resolve(".continue"), CONTINUE_BLOCKS);
          case ROO -> in(project, ".roo/mcp.json");
        };
    return places.toList();
  }

  /** Returns where the client looks for this user's servers, whether or not the files exist. */
  public List<Path> placesOfUser(KnownClient client) {
    return Stream.concat(mainFiles(client).stream(), otherFiles(client)).distinct().toList();
  }

  /** Returns the file that a new entry is added to. The file need not exist. */
  Path toWrite(KnownClient client) {
    List<Path> files = mainFiles(client);
    return files.stream().filter(Files::exists).findFirst().orElse(files.get(files.size() - 1));
  }

  /** Lists the files that can take a new entry, best first. The last is created if none exists. */
  private List<Path> mainFiles(KnownClient client) {
    Path folder = folder(client);
    Stream<Path> files =
        switch (client) {
          case CLAUDE_DESKTOP ->
              // The build from the Microsoft Store has a private copy of APPDATA.
              Stream.concat(
                  matching(
                      moved("LOCALAPPDATA", home.resolve("AppData/Local")),
                      "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"),
                  in(folder, "claude_desktop_config.json"));
          case CLAUDE_CODE ->
              Stream.of(
                  folder.resolve(".config.json"),
                  moved("CLAUDE_CONFIG_DIR", home).resolve(".claude.json"));
          case CURSOR, VSCODE, KIMI_CODE -> in(folder, "mcp.json");
          case CODEX -> in(folder, "config.toml");
          case GEMINI, ZED, QWEN -> in(folder, "settings.json");
          case WINDSURF -> in(folder, "mcp_config.json");
          case OPENCODE -> in(folder, "opencode.jsonc", "opencode.json");
          case CLINE -> {
            Path shared =
                moved("CLINE_MCP_SETTINGS_PATH", folder.resolve("cline_mcp_settings.json"));
            yield Stream.of(Stream.of(shared), clineExtensionFiles(), Stream.of(shared))
                .flatMap(each -> each);
          }
          case DSH -> in(folder, "cordis.patch.yml");
          case COPILOT -> in(folder, "mcp-config.json");
          case CONTINUE -> in(folder, "mcpServers/mcpvisor.json");
          case ROO ->
              Stream.concat(
                  inEditors("globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"),
                  in(folder, "mcp_settings.json"));
        };
    return files.toList();
  }

  private Stream<Path> otherFiles(KnownClient client) {
    Path folder = folder(client);
    return switch (client) {
      case VSCODE ->
          Stream.of("Code", "Code - Insiders", "VSCodium")
              .map(this::editorFolder)
              .flatMap(
                  user ->
                      Stream.concat(
                          in(user, "mcp.json", "settings.json"),
                          matching(user, "profiles/*/mcp.json")));
      case CODEX -> matching(folder, "*.config.toml");
      case OPENCODE ->
          Stream.of(
                  in(folder, "config.json"),
                  Stream.ofNullable(variable("OPENCODE_CONFIG")),
                  openCodeFiles(home.resolve(".opencode")),
                  Stream.ofNullable(variable("OPENCODE_CONFIG_DIR"))
                      .flatMap(ClientFiles::openCodeFiles))
              .flatMap(each -> each);
      case DSH -> matching(folder, "profiles/*/cordis.patch.yml");
      case CONTINUE -> Stream.concat(in(folder, "config.yaml"), matching(folder, CONTINUE_BLOCKS));
      default -> Stream.empty();
    };
  }

  private Stream<Path> clineExtensionFiles() {
    return inEditors("globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json");
  }

  private static Stream<Path> openCodeFiles(Path folder) {
    return in(folder, "opencode.json", "opencode.jsonc");
  }

  private Stream<Path> inEditors(String file) {
    return EDITORS.stream().map(editor -> editorFolder(editor).resolve(file));
  }

  private Path editorFolder(String editor) {
    Path portable = editor.equals("Code") ? variable("VSCODE_PORTABLE") : null;
    return portable != null
        ? portable.resolve("user-data/User")
        : moved("VSCODE_APPDATA", applications).resolve(editor).resolve("User");
  }

  private Path moved(String variable, Path usual) {
    return requireNonNullElse(variable(variable), usual);
  }

  /** Several clients expand a leading {@code ~} themselves. */
  private @Nullable Path variable(String name) {
    String value = environment.getOrDefault(name, "");
    return value.startsWith("~/")
        ? home.resolve(value.substring(2)).normalize()
        : UserFolders.variable(environment, name);
  }

  private static Stream<Path> in(Path folder, String... files) {
    return Stream.of(files).map(folder::resolve);
  }

  private static List<Path> existing(Stream<Path> files) {
    return files.filter(Files::isRegularFile).distinct().toList();
  }

  /** Lists the paths under a folder that match a pattern, each part of which is a glob. */
  public static Stream<Path> matching(Path folder, String pattern) {
    String[] parts = pattern.split("/", 2);
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder, parts[0])) {
      children.forEach(found::add);
    } catch (IOException | DirectoryIteratorException e) {
      return Stream.empty(); // The client cannot list this folder either.
    }
    Stream<Path> sorted = found.stream().sorted();
    return parts.length == 1 ? sorted : sorted.flatMap(child -> matching(child, parts[1]));
  }
}
