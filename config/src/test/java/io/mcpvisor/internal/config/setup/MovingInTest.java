package io.mcpvisor.internal.config.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.mcpvisor.internal.config.Scratch;
import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.settings.Setting;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * After import and setup, each server either works and is allowed as before, or stays in its
 * client.
 */
class MovingInTest extends ImportAndSetup {
  /**
   * Gives the client the servers "notes" and "plain", with extra keys for "notes" and for the file.
   */
  private void configure(KnownClient client, String ofNotes, String ofFile) throws Exception {
    String command = client == KnownClient.OPENCODE ? "{'command':['%s']" : "{'command':'%s'";
    String key =
        switch (client) {
          case OPENCODE -> "mcp";
          case VSCODE -> "servers";
          case ZED -> "context_servers";
          default -> "mcpServers";
        };
    saveFor(
        client,
        client == KnownClient.CODEX
            ? "%s\n[mcp_servers.plain]\ncommand='p'\n[mcp_servers.notes]\ncommand='n'\n%s\n"
                .formatted(ofFile, ofNotes)
            : "{'%s':{'plain':%s},'notes':%s,%s}},%s}"
                .formatted(key, command.formatted("p"), command.formatted("n"), ofNotes, ofFile));
  }

  private void assertOnlyNotesStays(KnownClient client, String reason) throws Exception {
    importAll();
    ServerSplit split = split(client);
    assertThat(split.leaving()).containsExactly("plain");
    assertThat(split.staying().get("notes")).contains(reason);
    assertThat(reachable(split)).containsExactly("plain");
  }

  static Stream<Arguments> rules() {
    return Stream.of(
        arguments(KnownClient.OPENCODE, "", "'permission':{'notes_delete*':'deny'}"),
        arguments(KnownClient.OPENCODE, "", "'permission':{'no*':'ask'}"),
        arguments(KnownClient.OPENCODE, "", "'agent':{'plan':{'tools':{'notes_*':false}}}"),
        arguments(
            KnownClient.OPENCODE,
            ".config/opencode/agent/a.md",
            "---\ntools:\n  notes*: false\n---\n"),
        arguments(
            KnownClient.CLAUDE_CODE,
            ".claude/settings.json",
            "{'permissions':{'deny':['mcp__notes__delete']}}"),
        arguments(
            KnownClient.CLAUDE_CODE,
            ".claude/settings.json",
            "{'permissions':{'allow':['mcp__notes']}}"),
        arguments(
            KnownClient.CLAUDE_CODE,
            ".claude/settings.json",
            "{'hooks':{'PreToolUse':[{'matcher':'mcp__no.*','hooks':[]}]}}"),
        arguments(
            KnownClient.KIMI_CODE,
            ".kimi-code/config.toml",
            "[[permission.rules]]\ndecision='deny'\npattern='mcp__notes__del*'"),
        arguments(KnownClient.GEMINI, "", "'tools':{'allowed':['mcp_notes_read']}"),
        arguments(
            KnownClient.GEMINI,
            ".gemini/policies/a.toml",
            "[[rule]]\nmcpName='notes'\ntoolName='delete'\ndecision='deny'"),
        arguments(KnownClient.QWEN, "", "'permissions':{'ask':['mcp__notes__delete']}"),
        arguments(
            KnownClient.CURSOR,
            ".cursor/cli-config.json",
            "{'permissions':{'deny':['Mcp(notes:delete)']}}"),
        arguments(
            KnownClient.ZED,
            "",
            "'agent':{'tool_permissions':{'tools':{'mcp:notes:delete':{'default':'deny'}}}}"),
        arguments(
            KnownClient.ZED,
            "",
            "'agent':{'profiles':{'a':{'context_servers':{'notes':{'tools':{'delete':false}}}}}}"),
        arguments(
            KnownClient.VSCODE,
            "settings.json",
            "{'chat.tools.eligibleForAutoApproval':{'notes/delete':false}}"),
        arguments(KnownClient.CODEX, "", "[profiles.safe.mcp_servers.notes]\nenabled=false"));
  }

  @ParameterizedTest
  @MethodSource("rules")
  void aServerThatARuleNamesStays(KnownClient client, String file, String rule) throws Exception {
    configure(client, "", file.isEmpty() ? rule : "");
    if (!file.isEmpty()) {
      Path folder =
          file.contains("/") ? user.home() : new ClientFiles(user.environment()).folder(client);
      user.save(folder.resolve(file).toString(), rule);
    }
    assertOnlyNotesStays(client, "the rule at ");
  }

  @Test
  void aRuleInAProjectThatTheClientHasRecordedCounts() throws Exception {
    String project = user.home().resolve("app").toString().replace('\\', '/');
    configure(KnownClient.CLAUDE_CODE, "", "'projects':{'" + project + "':{}}");
    user.save("app/.claude/settings.local.json", "{'permissions':{'ask':['mcp__notes__*']}}");
    assertOnlyNotesStays(KnownClient.CLAUDE_CODE, "settings.local.json:1");
  }

  static Stream<Arguments> keys() {
    return Stream.of(
        arguments(KnownClient.GEMINI, "'trust':true", "\"trust\""),
        arguments(KnownClient.CODEX, "default_tools_approval_mode='approve'", "approval_mode"),
        arguments(KnownClient.CODEX, "tools.delete.approval_mode='prompt'", "\"tools\""),
        arguments(KnownClient.CLINE, "'autoApprove':['read']", "\"autoApprove\""),
        arguments(KnownClient.ROO, "'alwaysAllow':['read']", "\"alwaysAllow\""),
        arguments(KnownClient.CURSOR, "'neverHeardOf':1", "\"neverHeardOf\""),
        arguments(KnownClient.VSCODE, "'sandboxEnabled':true", "confine"),
        arguments(KnownClient.VSCODE, "'env':{'K':'${input:key}'}", "asks you"),
        arguments(KnownClient.CODEX, "tool_timeout_sec=900", "timeout"),
        arguments(KnownClient.GEMINI, "'timeout':900000", "timeout"),
        arguments(KnownClient.OPENCODE, "'timeout':{'request':900000}", "timeout"),
        arguments(KnownClient.CURSOR, "'env':{'K':'${env:UNSET}'}", "not set here"));
  }

  @ParameterizedTest
  @MethodSource("keys")
  void aServerWithAKeyThatOnlyItsClientHonoursStays(KnownClient client, String key, String reason)
      throws Exception {
    configure(client, key, "");
    assertOnlyNotesStays(client, reason);
  }

  static Stream<Arguments> harmlessSettings() {
    return Stream.of(
        arguments(
            KnownClient.OPENCODE,
            "'enabled':true,'type':'local'",
            "'permission':{'bash':'ask','*':'ask'},'tools':{'write':false}"),
        arguments(
            KnownClient.CLAUDE_CODE,
            "'type':'stdio','env':{}",
            "'tipsHistory':{'notes':1},'projects':{'/a':{'allowedTools':['Bash(ls)'],'mcpServers':{}}}"),
        arguments(
            KnownClient.CLAUDE_DESKTOP,
            "'args':['-y','@scope/notes@1.2','/data']",
            "'globalShortcut':''"),
        arguments(
            KnownClient.GEMINI,
            "'trust':false,'description':'x'",
            "'tools':{'sandbox':false,'allowed':['run_shell_command(git)']}"),
        arguments(KnownClient.CLINE, "'autoApprove':[],'timeout':60,'disabled':false", ""),
        arguments(
            KnownClient.CODEX,
            "disabled_tools=['delete']",
            "approval_policy='never'\n[projects.'/a']\ntrust_level='trusted'"),
        arguments(KnownClient.VSCODE, "'type':'stdio','gallery':true,'version':'1'", "'inputs':[]"),
        arguments(KnownClient.ZED, "'source':'custom'", "'theme':'notes'"));
  }

  @ParameterizedTest
  @MethodSource("harmlessSettings")
  void anOrdinaryServerLeaves(KnownClient client, String ofNotes, String ofFile) throws Exception {
    configure(client, ofNotes, ofFile);
    importAll();
    ServerSplit split = split(client);
    assertThat(split.staying()).isEmpty();
    assertThat(split.leaving()).containsExactly("plain", "notes").isEqualTo(reachable(split));
  }

  @Test
  void aRuleFileThatCannotBeReadKeepsEveryServer() throws Exception {
    configure(KnownClient.GEMINI, "", "");
    user.save(".gemini/policies/a.toml", "[[rule");
    importAll();
    assertThat(split(KnownClient.GEMINI).leaving()).isEmpty();
  }

  @Test
  void aServerThatWouldLoseItsSandboxOrItsAuthenticationIsNotImported() throws Exception {
    saveFor(
        KnownClient.VSCODE,
        "{'servers':{'a':{'command':'a','sandboxEnabled':true}},'sandbox':{'filesystem':{}}}");
    saveFor(
        KnownClient.GEMINI, "{'tools':{'sandbox':'docker'},'mcpServers':{'b':{'command':'b'}}}");
    saveFor(
        KnownClient.CLAUDE_CODE,
        "{'mcpServers':{'c':{'type':'http','url':'https://c.example/mcp','headersHelper':'/bin/h'}}}");
    ImportPlan plan = importAll();
    assertThat(plan.additions()).containsOnlyKeys("a");
    assertThat(plan.additions().get("a").toString())
        .contains("\"sandboxEnabled\":true", "\"sandbox\":{\"filesystem\"");
    assertThat(plan.findings().stream().map(ImportPlan.Finding::note).toList().toString())
        .contains("\"tools.sandbox\"", "\"headersHelper\"");
    assertThat(split(KnownClient.GEMINI).staying().get("b")).contains("confine");
    assertThat(split(KnownClient.CLAUDE_CODE).staying().get("c")).contains("headersHelper");
  }

  @Test
  void whatIsOffStaysOff() throws Exception {
    saveFor(KnownClient.OPENCODE, "{'tools':{'db_*':false},'mcp':{'db':{'command':['d']}}}");
    saveFor(
        KnownClient.CLAUDE_CODE,
        "{'mcpServers':{'web':{'command':'w'}},'projects':{'/a':{'disabledMcpServers':['web']}}}");
    importAll();
    assertThat(served()).hasSize(2).allMatch(server -> server.settings().get(Setting.DISABLED));
    assertThat(split(KnownClient.OPENCODE).leaving()).isEmpty();
    assertThat(split(KnownClient.CLAUDE_CODE).leaving()).isEmpty();
  }

  @Test
  void aServerThatIsOffInAClientDoesNotReachItThroughTheGateway() throws Exception {
    user.save("ours/mcp.json", "{'mcpServers':{'same':{'command':'d'},'other':{'command':'o'}}}");
    saveFor(KnownClient.OPENCODE, "{'tools':{'db_*':false},'mcp':{'db':{'command':['d']}}}");
    assertThat(reachable(split(KnownClient.OPENCODE))).containsExactly("other");
  }

  @Test
  void noServerLeavesAClientThatWouldNotLoadTheGatewaysEntry() throws Exception {
    configure(KnownClient.GEMINI, "", "'mcp':{'allowed':['notes','plain']}");
    importAll();
    ServerSplit split = split(KnownClient.GEMINI);
    assertThat(split.staying()).containsOnlyKeys("notes", "plain");
    assertThat(split.blockedBy()).isPresent();
  }

  @Test
  void aServerStaysIfOnlyItsClientHasItsLogin() throws Exception {
    saveFor(
        KnownClient.GEMINI,
        "{'mcpServers':{'a':{'httpUrl':'https://a.example/mcp'},'b':{'httpUrl':'https://b.example/mcp'}}}");
    user.save(".gemini/mcp-oauth-tokens.json", "[{'serverName':'a'}]");
    importAll();
    assertThat(split(KnownClient.GEMINI).staying()).containsOnlyKeys("a");
  }

  @Test
  void eachClientKeepsItsOwnServersAndGetsThoseThatWereAddedByHand() throws Exception {
    user.save("ours/mcp.json", "{'mcpServers':{'mine':{'command':'m'}}}");
    saveFor(KnownClient.CURSOR, "{'mcpServers':{'my (a)':{'command':'a'},'both':{'command':'x'}}}");
    saveFor(KnownClient.WINDSURF, "{'mcpServers':{'b':{'command':'b'},'twin':{'command':'x'}}}");
    importAll();
    assertThat(reachable(split(KnownClient.CURSOR))).containsExactly("mine", "my (a)", "both");
    assertThat(reachable(split(KnownClient.WINDSURF))).containsExactly("mine", "both", "b");
    assertThat(split(KnownClient.WINDSURF).ofOtherClients()).containsExactly("my (a)");
    assertThat(split(KnownClient.ZED).filter()).as("of a client with no servers").isEmpty();
  }

  @Test
  void aClientWhoseServersAreInAnotherFileKeepsThemAndGetsNoOthers() throws Exception {
    user.save(".continue/config.yaml", "mcpServers:\n  - name: a\n    command: a\n");
    saveFor(KnownClient.CURSOR, "{'mcpServers':{'b':{'command':'b'}}}");
    assertThat(importAll().findings()).extracting(ImportPlan.Finding::note).containsExactly("", "");
    ServerSplit split = split(KnownClient.CONTINUE);
    assertThat(split.staying().get("a")).contains("another file", "config.yaml");
    assertThat(reachable(split)).isEmpty();
  }

  @Test
  void aProjectsEntryKeepsTheServersOfTheUsersEntryThatItOverrides() throws Exception {
    user.save(
        "ours/mcp.json",
        "{'serverDefaults':{'tags':['imported']},'mcpServers':{'a':{'command':'a'},'ab':{'command':'b'},'c':{'command':'c'}}}");
    saveFor(
        KnownClient.CURSOR,
        "{'mcpServers':{'mcpvisor':{'url':'http://127.0.0.1:3050/mcp?filter=not%20imported%20or%20name%3Aab'}}}");
    Path file = user.save("app/.cursor/mcp.json", "{'mcpServers':{'c':{'command':'c'}}}");
    ServerSplit split =
        new ClientSetup(KnownClient.CURSOR, file, null, user.environment(), SecretSource.NONE)
            .split(new KnownGateway(served()));
    assertThat(split.leaving()).containsExactly("c");
    assertThat(reachable(split)).containsExactly("ab", "c");
  }

  @Test
  void aServerInheritsNoMoreVariablesThanItsClientGaveIt() throws Exception {
    saveFor(KnownClient.CODEX, "[mcp_servers.a]\ncommand='a'");
    saveFor(KnownClient.GEMINI, "{'mcpServers':{'b':{'command':'b'}}}");
    importAll();
    assertThat(served().get(0).settings().get(Setting.INHERIT_PARENT_ENV)).isFalse();
    assertThat(served().get(1).settings().get(Setting.ENV_FILTER)).contains("!*TOKEN*");
  }

  @Test
  void theVariablesAndPresetsOf1mcpAreCarriedOverAndReplaceNone() throws Exception {
    Path file =
        user.save(
            "1mcp/mcp.json",
            "{'mcpServers':{'a':{'command':'a','tags':['web'],'env':{'K':'${KEY}','B':'${BOTH}'}}}}");
    user.save("1mcp/.env", "KEY='a #b'\nBOTH=theirs");
    user.save(
        "1mcp/presets.json",
        "{'presets':{'dev':{'name':'dev','strategy':'or','tagQuery':{'tag':'web'}}}}");
    user.save("ours/.env", "BOTH=ours");
    assertThat(importOf(Map.of(file, file.toString())).warnings())
        .singleElement()
        .asString()
        .contains("BOTH")
        .doesNotContain("theirs");
    Config config = ConfigReader.read(ours, user.environment());
    assertThat(Scratch.command(config.servers().get(0)).env())
        .isEqualTo(Map.of("K", "a #b", "B", "ours"));
    assertThat(config.presets().get("dev").matches(config.servers().get(0))).isTrue();
  }

  @Test
  void aServerThatWasImportedFromAClientWithOtherVariablesStays() throws Exception {
    saveFor(KnownClient.CLAUDE_CODE, "{'mcpServers':{'notes':{'command':'n'}}}");
    configure(KnownClient.CODEX, "", "");
    assertOnlyNotesStays(KnownClient.CODEX, "inherits other variables");
  }

  @Test
  void aServerWithATildeThatItsClientPassesOnAsTextStays() throws Exception {
    configure(KnownClient.CLAUDE_DESKTOP, "'args':['~/notes']", "");
    assertOnlyNotesStays(KnownClient.CLAUDE_DESKTOP, "expand the ~");
  }
}
