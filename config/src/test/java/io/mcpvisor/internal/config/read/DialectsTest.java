package io.mcpvisor.internal.config.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.setup.ImportPlan;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each tool's file reads the same in any encoding, and after an import. */
class DialectsTest {
  private static final Path SAMPLES = Path.of("src/test/resources/dialects");
  private static final Map<String, String> ENVIRONMENT = Map.of("HOME", "/home/me", "KEY", "k");

  static Stream<Arguments> samples() {
    return Stream.of(
        sample(
            "claude_desktop_config.json",
            0,
            "files = npx [-y, server-files, /home/me/Desktop] {DEPTH=3} {}"),
        sample(
            ".claude.json",
            1,
            "docs = http https://docs.example/mcp {X-Key=k} {callTimeout=PT0.6S}"),
        sample(
            ".cursor/mcp.json",
            0,
            "notes = python [/home/me/notes.py] {A=k, B=two words, C=a#b} {}"),
        sample("project/.vscode/mcp.json", 0, "search = search [project] {K=from-dot-env} {}"),
        sample("vscode-settings.json", 0, "old = sse https://old.example/sse {} {}"),
        sample(
            "codex.toml",
            0,
            "browser = npx [-y, browser] {KEY=k, MODE=fast} {callTimeout=PT1.5S, disabledTools=[close], startTimeout=PT20S}",
            "my designs = http https://designs.example/mcp {Authorization=Bearer k, X-Region=north} {disabled=true}",
            "wrong = invalid at 22: mcp_servers.wrong.args"),
        sample(
            ".gemini/settings.json",
            0,
            "api = http https://api.example/mcp {X-Key=k} {callTimeout=PT0.5S, disabledTools=[put], enabledTools=[get, put]}"),
        sample(
            "windsurf_mcp_config.json",
            0,
            "wiki = http https://wiki.example/mcp {X-Key=key-in-a-file} {}"),
        sample(
            "zed-settings.json",
            1,
            "git = uvx [git-server] {} {callTimeout=PT20M}",
            "older = node [a.js] {} {}"),
        sample(
            "opencode.jsonc",
            0,
            "local = bun [x, tool] {K=k} {callTimeout=PT0.9S}",
            "far = http https://far.example/mcp {} {disabled=true}"),
        sample("opencode.json", 0, "local = tool [] {} {disabled=true}"),
        sample(
            "cline_mcp_settings.json",
            0,
            "weather = http https://weather.example/mcp {} {callTimeout=PT1H}"),
        sample(
            "kimi-mcp.json",
            0,
            "工单 = sse https://tickets.example/sse {Authorization=Bearer k} {callTimeout=PT0.7S, startTimeout=PT5S}"),
        sample(
            "cordis.patch.yml",
            0,
            "code = npx [-y, code-server] {K=k} {callTimeout=PT1M}",
            "web = invalid at 23: [1].insert[1].config.headers.Authorization"),
        sample(
            "1mcp/mcp.json",
            0,
            "shop = shop [] {COMMON=yes, KEY=k, LEVEL=high=very} {callTimeout=PT0.9S, envFilter=[SHOP_*, !SHOP_ADMIN], inheritParentEnv=false,"
                + " instructionOverride=Optional[], restartDelay=PT1S, tags=[web], toolDescriptionOverrides={buy=Buys}}",
            "code = code [--root=${workspaceFolder}] {COMMON=yes, LEVEL=low} {callTimeout=PT0.9S, idleTimeout=PT5M, inheritParentEnv=false, scope=WORKSPACE}",
            "clever = invalid at 11: mcpTemplates.clever.args[0]"));
  }

  private static Arguments sample(String file, int warnings, String... servers) {
    return Arguments.of(file, warnings, List.of(servers));
  }

  private static String meaning(ServerDefinition server) {
    String settings = " " + new TreeMap<>(server.settings().written());
    if (server.endpoint() instanceof Endpoint.Command command) {
      return server.name()
          + " = "
          + command.program()
          + " "
          + command.args()
          + " "
          + command.env()
          + settings;
    } else if (server.endpoint() instanceof Endpoint.Remote remote) {
      return server.name()
          + " = "
          + (remote.sseFirst() ? "sse " : "http ")
          + remote.url()
          + " "
          + remote.headers()
          + settings;
    }
    return server.name()
        + " = invalid at "
        + ((Endpoint.Invalid) server.endpoint()).problem().replaceFirst(".*?:(\\d+: \\S+).*", "$1");
  }

  /**
   * Lists the settings that import adds, to hide a server from other clients and to limit its
   * variables.
   */
  private static List<String> addedByImport(String sample, String server) {
    return switch (sample + " " + server) {
      case "1mcp/mcp.json shop", "1mcp/mcp.json code" -> List.of();
      case "claude_desktop_config.json files" ->
          List.of("tags=[imported]", "inheritParentEnv=false");
      case "codex.toml browser" ->
          List.of("tags=[imported]", "inheritParentEnv=false", "scope=SESSION");
      case "zed-settings.json older" -> List.of("tags=[imported]", "scope=WORKSPACE");
      default -> List.of("tags=[imported]");
    };
  }

  private static String withSettings(String meaning, List<String> added) {
    if (added.isEmpty()) {
      return meaning;
    }
    int start = meaning.lastIndexOf('{') + 1;
    Set<String> settings = new TreeSet<>(added);
    settings.addAll(
        List.of(meaning.substring(start, meaning.length() - 1).split(", (?=\\w+=)", -1)));
    settings.remove("");
    return meaning.substring(0, start) + String.join(", ", settings) + "}";
  }

  private static void copySamples(Path to, UnaryOperator<String> change, Charset charset)
      throws IOException {
    try (Stream<Path> files = Files.walk(SAMPLES)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = to.resolve(SAMPLES.relativize(file));
        Files.createDirectories(copy.getParent());
        Files.writeString(copy, change.apply(Files.readString(file)), charset);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void meansTheSameHoweverItWasSaved(
      String sample, int warnings, List<String> servers, @TempDir Path folder) throws Exception {
    for (String way :
        List.of(
            "UTF-8",
            "UTF-8 mark",
            "UTF-8 crlf",
            "UTF-16LE mark crlf",
            "UTF-16BE mark",
            "UTF-16LE")) {
      copySamples(
          folder,
          text ->
              (way.contains("mark") ? "\uFEFF" : "")
                  + (way.contains("crlf") ? text.replace("\n", "\r\n") : text),
          Charset.forName(way.split(" ", -1)[0]));
      Config config = ConfigReader.read(folder.resolve(sample), ENVIRONMENT);
      assertThat(config.servers().stream().map(DialectsTest::meaning)).as(way).isEqualTo(servers);
      assertThat(config.warnings()).as(way).hasSize(warnings);
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void meansTheSameAfterAnImport(
      String sample, int warnings, List<String> servers, @TempDir Path folder) throws Exception {
    Path target = folder.resolve("mcp.json");
    Map<String, String> environment = new HashMap<>(ENVIRONMENT);
    environment.put("SEARCH_KEY", "from-dot-env");
    Map<Path, String> client = Map.of(SAMPLES.resolve(sample), "a client");
    new ConfigEditor(target).add(new ImportPlan(target, client, Set.of(), environment).additions());

    List<String> expected =
        servers.stream()
            .filter(server -> !server.contains("invalid"))
            .map(server -> withSettings(server, addedByImport(sample, server.split(" = ", -1)[0])))
            .toList();

    List<ServerDefinition> imported = ConfigReader.read(target, environment).servers();
    assertThat(imported.stream().map(DialectsTest::withoutNewFilter).map(DialectsTest::meaning))
        .isEqualTo(expected);
    assertThat(imported)
        .filteredOn(server -> !server.isRemote())
        .allMatch(
            server ->
                server.settings().has(Setting.ENV_FILTER)
                    || server.settings().has(Setting.INHERIT_PARENT_ENV));
    assertThat(new ImportPlan(target, client, Set.of(), environment).additions()).isEmpty();
  }

  /** Leaves only the denials of a filter that the import has written. They are the client's own. */
  private static ServerDefinition withoutNewFilter(ServerDefinition server) {
    List<String> filter = server.settings().get(Setting.ENV_FILTER);
    return filter.contains(InheritedVariables.SYSTEM)
        ? server.with(
            server
                .settings()
                .with(
                    Setting.ENV_FILTER,
                    filter.stream().filter(name -> name.startsWith("!")).toList()))
        : server;
  }
}
