package io.mcpvisor.internal.config.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ClientSetupTest {
  private static final Json BY_URL = Json.object("url", "http://127.0.0.1:3050/mcp");
  private static final Json BY_PROXY =
      Json.object("command", "C:\\my tools\\mcpvisor.cmd")
          .with("args", List.of("proxy"))
          .with("env", Json.object("PATH", "/a b"));

  @TempDir Path home;
  private SetupReceipt receipt;

  private Map<String, String> environment() {
    return Map.of("HOME", home.toString());
  }

  private ClientSetup point(KnownClient client, Json entry, ServerDefinition... served)
      throws ConfigException {
    ClientSetup setup =
        new ClientSetup(
            client, client.file(environment()), receipt, environment(), SecretSource.NONE);
    ClientSetup.Plan plan = setup.plan(entry, setup.split(new KnownGateway(List.of(served))));
    receipt = SetupReceipt.fromJson(plan.receipt().toJson());
    setup.apply(plan);
    return new ClientSetup(
        client, client.file(environment()), receipt, environment(), SecretSource.NONE);
  }

  private Path write(KnownClient client, String text) throws IOException {
    Path file = client.file(environment());
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  private List<ServerDefinition> servers(Path file) throws ConfigException {
    return ConfigReader.read(file, environment()).servers();
  }

  private static ServerDefinition served(String program) {
    return new ServerDefinition(
        "any", new Endpoint.Command(program, List.of(), Map.of(), null), Settings.DEFAULTS);
  }

  @ParameterizedTest
  @EnumSource
  void eachClientsNewFileMeansTheGatewayAndUndoRemovesIt(KnownClient client) throws Exception {
    Path file = client.file(environment());
    point(client, BY_URL);
    assertThat(servers(file))
        .extracting(ServerDefinition::endpoint)
        .containsExactly(
            new Endpoint.Remote(URI.create("http://127.0.0.1:3050/mcp"), Map.of(), false, null));
    ClientSetup setup = point(client, BY_PROXY);
    assertThat(servers(file))
        .extracting(ServerDefinition::endpoint)
        .containsExactly(
            new Endpoint.Command(
                "C:\\my tools\\mcpvisor.cmd", List.of("proxy"), Map.of("PATH", "/a b"), null));
    setup.undo(false);
    assertThat(file.getParent()).isEmptyDirectory();
  }

  @Test
  void onlyServersThatLoseNothingLeaveAndASecondSetupKeepsTheFirstBackup() throws Exception {
    String original =
        """
        {"mcpServers": {
          "same": {"command": "a"}, // note
          "limited": {"command": "b", "disabledTools": ["delete"]},
          "off": {"command": "a", "disabled": true},
        }}""";
    Path file = write(KnownClient.CURSOR, original);
    point(KnownClient.CURSOR, BY_PROXY, served("a"), served("b"));
    ClientSetup setup = point(KnownClient.CURSOR, BY_URL, served("a"), served("b"));
    assertThat(servers(file))
        .extracting(ServerDefinition::name)
        .containsExactly("limited", "off", "mcpvisor");
    assertThat(setup.undo(false)).isTrue();
    assertThat(file).hasContent(original);
  }

  @Test
  void undoKeepsWhatTheClientHasWrittenSince() throws Exception {
    Path file =
        write(
            KnownClient.CLAUDE_CODE,
            "{\"starts\": 1, \"mcpServers\": {\"same\": {\"command\": \"a\"}}}");
    ClientSetup setup = point(KnownClient.CLAUDE_CODE, BY_URL, served("a"));
    Files.writeString(file, Files.readString(file).replace("\"starts\": 1", "\"starts\": 2"));
    assertThat(setup.undo(false)).isFalse();
    assertThat(file).content().contains("\"starts\": 2");
    assertThat(servers(file)).extracting(ServerDefinition::name).containsExactly("same");
  }

  @Test
  void tomlGetsLinesAtItsEndAndLosesOnlyThose() throws Exception {
    String original = "model = \"m\"\r\n[mcp_servers.same]\r\ncommand = \"a\"";
    Path file = write(KnownClient.CODEX, original);
    ClientSetup setup = point(KnownClient.CODEX, BY_PROXY);
    assertThat(setup.split(new KnownGateway(List.of(served("a")))).leaving())
        .containsExactly("same");
    Files.writeString(
        file,
        Files.readString(file).replace("args =", "# why\r\n\r\nargs =")
            + "\r\n[mcp_servers.mcpvisor.tools.a]\r\ny = 1\r\n\r\n# mine\r\n[later]\r\nx = 1\r\n");
    setup.undo(false);
    assertThat(Files.readString(file))
        .isEqualTo(original + "\r\n\r\n# mine\r\n[later]\r\nx = 1\r\n");
  }

  @Test
  void aFileThatCannotTakeTheEntryIsLeftAlone() throws Exception {
    Path toml = write(KnownClient.CODEX, "mcp_servers = 1\n");
    Path json = write(KnownClient.CURSOR, "{\"mcpServers\": {");
    assertThatThrownBy(() -> point(KnownClient.CODEX, BY_URL))
        .hasMessageContaining(":1: mcp_servers must be an object");
    assertThatThrownBy(() -> point(KnownClient.CURSOR, BY_URL))
        .hasMessageContaining("ends too early");
    assertThat(List.of(toml, json))
        .allSatisfy(file -> assertThat(file.getParent().toFile().list()).hasSize(1));
  }

  @Test
  void renamingEntriesBetweenTwoSetupsLosesNoneAndBringsNoneBack() throws Exception {
    Path file =
        write(
            KnownClient.CURSOR,
            "{\"mcpServers\": {\"same\": {\"command\": \"a\"}, \"old\": {\"command\": \"b\"}}}");
    point(KnownClient.CURSOR, BY_URL, served("a"));
    Files.writeString(
        file,
        Files.readString(file)
            .replace("\"old\"", "\"renamed\"")
            .replace("\"mcpvisor\"", "\"mine\""));
    point(KnownClient.CURSOR, BY_URL, served("a")).undo(false);
    assertThat(servers(file))
        .extracting(ServerDefinition::name)
        .containsExactly("renamed", "mine", "same");
  }

  @Test
  void aServerThatWorksInTheClientsFolderIsNeverHandedAnother() throws Exception {
    Path file =
        write(
            KnownClient.CURSOR,
            "{\"mcpServers\": {\"dot\": {\"command\": \"a\", \"args\": [\".\"]}, \"each\": {\"command\": \"a\", \"args\": [\"${workspaceFolder}\"]}}}");
    ClientSetup setup =
        new ClientSetup(KnownClient.CURSOR, file, null, environment(), SecretSource.NONE);
    assertThat(setup.split(new KnownGateway(servers(file))).leaving()).isEmpty();

    Path ours = home.resolve("ours.json");
    new ConfigEditor(ours)
        .add(new ImportPlan(ours, Map.of(file, "Cursor"), Set.of(), environment()).additions());
    assertThat(servers(ours))
        .extracting(ServerDefinition::scope)
        .containsExactly(Scope.WORKSPACE, Scope.WORKSPACE);
    assertThat(setup.split(new KnownGateway(servers(ours))).leaving()).isEmpty();
  }

  @Test
  void anInlineTableTakesTheEntry() throws Exception {
    Path file = write(KnownClient.CODEX, "mcp_servers = { a = { command = \"a\" } }\n");
    point(KnownClient.CODEX, BY_URL);
    assertThat(servers(file)).extracting(ServerDefinition::name).containsExactly("a", "mcpvisor");
  }

  @Test
  void undoGivesBackTheFirstFileAfterTwoSetups() throws Exception {
    String original = "# mine\nmodel = \"m\"\n\n[mcp_servers.same] # why\ncommand = \"a\"\n";
    Path file = write(KnownClient.CODEX, original);
    point(KnownClient.CODEX, BY_URL, served("a"));
    ClientSetup setup = point(KnownClient.CODEX, BY_PROXY, served("a"));
    assertThat(servers(file)).extracting(ServerDefinition::name).containsExactly("mcpvisor");
    assertThat(setup.undo(false)).isTrue();
    assertThat(file).hasContent(original);
  }

  @Test
  void undoBringsBackWhatWasTakenOutOfYamlByHand() throws Exception {
    String original =
        "- insert:\n    - id: same\n      name: '@deepseek-ai/dsh-mcp-client'\n      config:\n        command: a\n";
    Path file = write(KnownClient.DSH, original);
    point(KnownClient.DSH, BY_URL, served("a"));
    Files.writeString(file, Files.readString(file).replace(original, ""));
    assertThat(servers(file)).extracting(ServerDefinition::name).containsExactly("mcpvisor");
    assertThat(point(KnownClient.DSH, BY_PROXY, served("a")).undo(false)).isTrue();
    assertThat(file).hasContent(original);
  }

  /** Writes the files and the receipt as release 0.1.0 did. */
  private ClientSetup setUpByFirstRelease(
      KnownClient client, String before, String after, String... moved) throws IOException {
    Path file = write(client, after);
    Files.writeString(Path.of(file + ".before-mcpvisor"), before);
    receipt =
        SetupReceipt.fromJson(
            Json.object("fileExisted", true)
                .with("moved", List.of(moved))
                .with("sha256", Text.sha256(after)));
    return new ClientSetup(client, file, receipt, environment(), SecretSource.NONE);
  }

  @Test
  void aSetupOfTheFirstReleaseIsUndone() throws Exception {
    String before = "{\"a\": 1, \"mcpServers\": {\"same\": {\"command\": \"a\"}}} // mine";
    String after = "{\"a\": 1, \"mcpServers\": {\"mcpvisor\": " + BY_URL + "}} // mine";
    Path file = KnownClient.CURSOR.file(environment());
    assertThat(setUpByFirstRelease(KnownClient.CURSOR, before, after, "same").undo(false)).isTrue();
    assertThat(file).hasContent(before);

    ClientSetup setup = setUpByFirstRelease(KnownClient.CURSOR, before, after, "same");
    Files.writeString(file, after.replace("\"a\": 1", "\"a\": 2"));
    assertThat(setup.undo(false)).isFalse();
    assertThat(file).content().contains("\"a\": 2");
    assertThat(servers(file)).extracting(ServerDefinition::name).containsExactly("same");
  }

  @Test
  void undoBringsBackWhatTheFirstReleaseHadTheUserTakeOut() throws Exception {
    String before = "[mcp_servers.same]\ncommand = \"a\"\n";
    String ours = "\n[mcp_servers.mcpvisor]\nurl = \"http://127.0.0.1:3050/mcp\"\n";
    setUpByFirstRelease(KnownClient.CODEX, before, before + ours);
    Path file = write(KnownClient.CODEX, ours);
    assertThat(point(KnownClient.CODEX, BY_PROXY, served("a")).undo(false)).isTrue();
    assertThat(file).hasContent(before);
  }

  @Test
  void aSecondSetupKeepsWhatTheUserHasAddedToTheGatewaysEntry() throws Exception {
    Path file = write(KnownClient.GEMINI, "{}");
    point(KnownClient.GEMINI, BY_URL);
    Files.writeString(
        file, Files.readString(file).replace("\"httpUrl\"", "\"trust\": true, \"httpUrl\""));
    point(KnownClient.GEMINI, BY_PROXY);
    assertThat(file).content().contains("\"trust\"", "proxy").doesNotContain("httpUrl");
  }
}
