package io.mcpvisor.internal.config.read;

import static io.mcpvisor.internal.config.Scratch.command;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.config.Scratch;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** mcpvisor reads a client's file as that client does. */
class ClientFormatsTest {
  private Scratch scratch;

  @BeforeEach
  void makeHome(@TempDir Path home) {
    scratch = new Scratch(home);
  }

  @Test
  void aPluginsBareMapIsRead() throws Exception {
    Config config =
        scratch.read(
            "plugin/.mcp.json",
            "{'servers':{'command':'node','args':['${CLAUDE_PLUGIN_ROOT}/a.js']},'slip':{'comand':'x'}}");
    assertThat(command(config.servers().get(0)).args())
        .containsExactly(scratch.home().resolve("plugin") + "/a.js");
    assertThat(config.servers().get(1).endpoint()).isInstanceOf(Endpoint.Invalid.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'theme':'dark','hook':{'command':'x'}}",
        "{'statusLine':{'type':'command','command':'x'}}",
        "{'command':'x'}"
      })
  void settingsAreNotTakenForABareMap(String text) {
    assertThatThrownBy(() -> scratch.read("settings.json", text))
        .hasMessageContaining("has no \"mcpServers\"");
  }

  @Test
  void continuesListIsReadWithItsSecretsAndHeaders() throws Exception {
    scratch.save(".continue/.env", "KEY=k");
    Config config =
        scratch.read(
            ".continue/config.yaml",
            """
            name: Mine
            mcpServers:
              - name: My db
                command: db
                env:
                  KEY: ${{ secrets.KEY }}
                  BLANK:
                  GONE: null
              - uses: someone/block
              - name: far
                type: streamable-http
                url: https://far.example/mcp
                requestOptions:
                  headers: {X-Key: k}
            """);
    assertThat(config.servers()).map(ServerDefinition::name).containsExactly("My db", "far");
    assertThat(command(config.servers().get(0)).env()).isEqualTo(Map.of("KEY", "k", "BLANK", ""));
    assertThat(((Endpoint.Remote) config.servers().get(1).endpoint()).headers())
        .isEqualTo(Map.of("X-Key", "k"));
    assertThat(config.warnings()).singleElement().asString().contains("mcpServers[1]", "left out");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      .qwen/settings.json      | {'mcpServers':{'a':{'command':'x','timeout':600,'includeTools':['get(1)']}}}     | {callTimeout=PT0.6S, enabledTools=[get]}
      .copilot/mcp-config.json | {'mcpServers':{'a':{'type':'local','command':'x','tools':['get'],'timeout':600}}} | {callTimeout=PT0.6S, enabledTools=[get]}
      .copilot/mcp-config.json | {'mcpServers':{'a':{'type':'local','command':'x','tools':['*']}}}                | {}
      .copilot/mcp-config.json | {'mcpServers':{'a':{'type':'local','command':'x','tools':[]}}}                   | {enabledTools=[]}
      p/.roo/mcp.json          | {'mcpServers':{'a':{'command':'x','timeout':1200,'alwaysAllow':['get']}}}        | {callTimeout=PT20M}
      opencode.json            | {'mcp':{'a':{'command':['x'],'timeout':{'startup':45000,'request':60000}}}}      | {callTimeout=PT1M, startTimeout=PT45S}
      opencode.json            | {'mcp':{'timeout':{'request':2000},'servers':{'a':{'command':['x']}}}}           | {callTimeout=PT2S}
      opencode.json            | {'tools':{'db_*':false},'mcp':{'db':{'command':['x']}}}                          | {disabled=true}
      opencode.json            | {'tools':{'db_*':false},'mcp':{'dbx':{'command':['x']}}}                         | {}
      opencode.json            | {'tools':{'d*':false,'db_get':true},'mcp':{'db':{'command':['x']}}}              | {enabledTools=[get]}
      opencode.json            | {'permission':{'my_db_del*':'deny','bash':'deny'},'mcp':{'my db':{'command':['x']}}} | {disabledTools=[del*]}
      opencode.json            | {'permission':{'*_drop':'deny'},'mcp':{'db':{'command':['x']}}}                  | {disabledTools=[*_drop, drop]}
      .gemini/settings.json    | {'tools':{'exclude':['mcp_a_rm']},'mcpServers':{'a':{'command':'x','excludeTools':['b']}}} | {disabledTools=[b, rm]}
      """)
  void eachClientsKeysAndSwitchesCount(String file, String text, String settings) throws Exception {
    Config config = scratch.read(file, text);
    assertThat(new TreeMap<>(config.servers().get(0).settings().written())).hasToString(settings);
    assertThat(config.warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      .gemini/settings.json    | .gemini/mcp-server-enablement.json | {'db':{'enabled':false}}                 | {disabled=true}
      .copilot/mcp-config.json | .copilot/settings.json             | {'disabledMcpServers':['Db']}            | {disabled=true}
      p/.mcp.json              | p/.claude/settings.local.json      | {'disabledMcpjsonServers':['Db']}        | {disabled=true}
      .claude.json             | .claude/settings.json              | {'permissions':{'deny':['mcp__Db']}}     | {disabled=true}
      .claude.json             | .claude/settings.json              | {'permissions':{'deny':['mcp__Db__rm']}} | {disabledTools=[rm]}
      .kimi-code/mcp.json      | .kimi-code/config.toml             | permission.rules = [{decision='deny', pattern='mcp__Db__rm*'}] | {disabledTools=[rm*]}
      """)
  void aSwitchInAnotherFileCountsAndIsWatched(
      String file, String other, String text, String settings) throws Exception {
    Path switches = scratch.save(other, text);
    Config config = scratch.read(file, "{'mcpServers':{'Db':{'command':'x'}}}");
    assertThat(config.servers().get(0).settings().written()).hasToString(settings);
    assertThat(config.sources()).contains(switches);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      .vscode/mcp.json      | servers    | a${env:NO}b | ab
      .vscode/mcp.json      | servers    | ${NO}       | ${NO}
      .cursor/mcp.json      | mcpServers | ${env:NO}.  | .
      opencode.json         | mcp        | a{env:NO}b  | ab
      .gemini/settings.json | mcpServers | $NO.${NO}   | .
      .qwen/settings.json   | mcpServers | ${NO}       | ${NO}
      .claude.json          | mcpServers | ${NO}       | ${NO}
      1mcp/mcp.json         | mcpServers | ${NO}       | ${NO}
      """)
  void anUnsetVariableMeansWhatItDoesInItsClient(
      String file, String list, String written, String meant) throws Exception {
    Config config =
        scratch.read(file, "{'" + list + "':{'a':{'command':'x','env':{'V':'" + written + "'}}}}");
    assertThat(command(config.servers().get(0)).env()).containsEntry("V", meant);
    assertThat(config.warnings()).isNotEmpty().allMatch(warning -> warning.contains("is not set"));
  }

  @Test
  void anUnsetTokenStillMakesTheServerInvalid() throws Exception {
    ServerDefinition server =
        scratch.first(
            "config.toml", "[mcp_servers.a]\nurl='https://a.example'\nbearer_token_env_var='NO'");
    assertThat(server.endpoint().toString()).contains("needs the variable NO");
  }

  @Test
  void vsCodesVariablesAreResolvedAndItsServersRunInTheProject() throws Exception {
    scratch.save("shop/.vscode/settings.json", "{'a.b':'dotted','c':{'d':4}}");
    scratch.environment().put("HOST", "given");
    Endpoint.Command command =
        command(
            scratch.first(
                "shop/.vscode/mcp.json",
                """
                {'inputs':[{'id':'db','default':'${workspaceFolder}/x.db'},{'id':'host','default':'h'}],
                 'servers':{'a':{'command':'x','args':['${config:a.b}','${config:c.d}',
                   '${workspaceFolder:shop}','${workspaceRoot}','${input:db}','${input:host}']}}}"""));
    String project = scratch.home().resolve("shop").toString();
    assertThat(command.args())
        .containsExactly("dotted", "4", project, project, project + "/x.db", "given");
    assertThat(command.cwd()).hasToString(project);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"${config:a.b}", "${workspaceFolder:other}", "${command:x.y}", "${relativeFile}"})
  void aVariableThatOnlyTheEditorKnowsIsNamed(String variable) throws Exception {
    ServerDefinition server =
        scratch.first(
            "p/.vscode/mcp.json", "{'servers':{'a':{'command':'x','args':['" + variable + "']}}}");
    assertThat(((Endpoint.Invalid) server.endpoint()).problem()).contains(variable, "the editor");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      a.toml | [mcp_servers.a];command~= 'x'
      a.toml | [mcp_servers.a];command =~'x'
      a.yaml | mcpServers:;  a:;    command~: x
      a.yaml | mcpServers:;  a:;    command:~x
      a.yaml | mcpServers:;  a:;    command:~x;    args: []
      a.yaml | mcpServers:;  a:;    command: x;~~~~disabled: true
      a.yaml | mcpServers~:;  a:;    command: x
      a.json | {'mcpServers':{'a':{'command':~'x'}}}
      a.json | {'mcpServers':{'a':{'command':'x','env':{'K~':'v'}}}}
      a.json | {'mcpServers':{'a':{'command':'x','args':['-y~']}}}
      """)
  void anInvisibleCharacterIsNamed(String file, String text) throws Exception {
    for (String character : new String[] {"\u00A0", "\u200B"}) {
      String said;
      try {
        said = scratch.read(file, text.replace(";", "\n").replace("~", character)).warnings() + "";
      } catch (ConfigException e) {
        said = e.getMessage();
      }
      assertThat(said)
          .contains(character.equals("\u00A0") ? "no-break space (U+00A0)" : "(U+200B)");
    }
  }

  @Test
  void anInvisibleCharacterNeverSwitchesARestrictionOff() throws Exception {
    assertThat(scratch.first("a.json", "{'a':{'command':'x','disabled\u200B':true}}").endpoint())
        .isInstanceOf(Endpoint.Invalid.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      headersHelper               | '/bin/get-headers'
      authProviderType            | 'google_credentials'
      default_tools_approval_mode | 'prompt'
      tools                       | {'rm':{'approval_mode':'prompt'}}
      requestOptions              | {'clientCertificate':{'cert':'a.pem'}}
      networkAccess               | false
      """)
  void aKeyThatMayGuardAServerIsNamed(String key, String value) throws Exception {
    Config config =
        scratch.read("a.json", "{'a':{'url':'https://a.example','" + key + "':" + value + "}}");
    assertThat(config.warnings()).singleElement().asString().contains("a." + key, "no effect");
  }

  @Test
  void aSandboxedServerIsNeverRunUnconfined() throws Exception {
    Config config =
        scratch.read(
            "mcp.json",
            "{'servers':{'a':{'command':'x','disabled':false,'sandboxEnabled':true},'b':{'command':'x','sandboxEnabled':false}}}");
    assertThat(config.servers())
        .map(server -> ((Endpoint.Command) server.endpoint()).sandbox() != null)
        .containsExactly(true, false);
  }
}
