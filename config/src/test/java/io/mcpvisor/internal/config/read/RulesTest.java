package io.mcpvisor.internal.config.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.ToolNamer;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Decision;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Rules as a config has them, and what they decide. The call is of the tool "write" on the server
 * "files".
 */
class RulesTest {
  private static final String DEFINITION =
      "{'annotations':{'readOnlyHint':true},'inputSchema':{'properties':{'path':{},'body':{'type':['string','null']},'force':{},'mode':{'default':'all'},'more':{'properties':{'n':{}}},"
          + "'model':{'anyOf':[{'$ref':'#/$defs/M'},{'type':'null'}],'default':null},'preset':{'$ref':'#/$defs/M','default':{'dryRun':true}},'steps':{'items':{'$ref':'#/$defs/M'}},'either':{'anyOf':[{'$ref':'#/$defs/M'},{'properties':{'id':{}}},{'type':'string'}]},'alias':{'$ref':'#/properties/preset'},'loop':{'$ref':'#/properties/loop'},'nest':{'default':[null],'items':{'$ref':'#/properties/nest'}}},"
          + "'$defs':{'M':{'properties':{'dryRun':{'default':false},'next':{'$ref':'#/$defs/M'}}}}}}";

  @TempDir Path folder;

  private Rules read(String config) throws Exception {
    return RuleReader.read(
        Files.writeString(folder.resolve("mcp.json"), config.replace('\'', '"')));
  }

  private Rules rules(String list) throws Exception {
    return read("{'mcpvisor':{'rules':[" + list + "]}}");
  }

  private static ToolUse call(String arguments) throws Exception {
    return new ToolUse(
        "files",
        "write",
        Json.parse(DEFINITION.replace('\'', '"')),
        "ann",
        "cursor",
        Json.parse(arguments.replace('\'', '"')));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'server':'other','action':'deny'}                                       | allow
      {'server':'Files','action':'deny'}                                       | deny
      {'server':'Files','action':'allow'}, {'action':'ask'}                    | ask
      {'tool':'Files__Wr*','action':'deny'}                                    | deny
      {'tool':'Write','action':'allow'}, {'action':'ask'}                      | ask
      {'tool':'wr*','action':'ask'}, {'action':'deny'}                         | ask
      {'tool':['read','write'],'action':'allow'}, {'action':'deny'}            | allow
      {'tool':'files__write','action':'deny'}                                  | deny
      {'tool':'files/write','action':'deny'}                                   | deny
      {'tool':'files_1mcp_w*','action':'deny'}                                 | deny
      {'client':'ann','action':'allow'}, {'action':'deny'}                     | allow
      {'client':'cursor','action':'allow'}, {'action':'deny'}                  | deny
      {'client':'cursor','action':'ask'}, {'action':'deny'}                    | deny
      {'client':'cursor','action':'deny'}, {'action':'allow'}                  | deny
      {'client':'codex','action':'deny'}                                       | allow
      {'annotations':{'readOnlyHint':true},'action':'allow'}, {'action':'ask'} | ask
      {'annotations':{'destructiveHint':true},'action':'deny'}                 | allow
      {'annotations':{'openWorldHint':true},'action':'ask'}                    | ask
      """)
  void theFirstSureMatchWinsAndAClaimOnlyTightens(String list, String action) throws Exception {
    assertThat(rules(list).decide(call("{}")).action()).hasToString(action);
    assertThat(rules(list).hide(call("{}"))).isEqualTo(action.equals("deny"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'path':'/tmp/*'}    | {'path':'/tmp/a'}                 | yes
      {'path':'/tmp/*'}    | {'p\\u0061th':'\\/tmp\\/a'}         | yes
      {'path':'/tmp/*'}    | {'path':'/etc/a'}                 | no
      {'path':'/tmp/*'}    | {}                                | no
      {'path':'/tmp/*'}    | {'path':'/tmp/../etc/a'}          | perhaps
      {'path':'/tmp/*'}    | {'path':'//tmp/a'}                | perhaps
      {'path':'/tmp/*'}    | {'path':'/etc/a','path':'/tmp/a'} | perhaps
      {'path':'/tmp/*'}    | {'path':'/tmp/a','PATH':'/etc/a'} | perhaps
      {'path':'/tmp/*'}    | {'path':['/tmp/a','/tmp/b']}      | yes
      {'path':'/tmp/*'}    | {'path':['/tmp/a','/etc/b']}      | perhaps
      {'path':'/tmp/*'}    | 'a string of JSON'                | perhaps
      {'path':'https://*'} | {'path':'https://host/a'}         | yes
      {'path':['a','b']}   | {'path':'b'}                      | yes
      {'path':'/a/.env'}   | {'path':'/a/.env/'}               | perhaps
      {'path':'*.env'}     | {'path':'/a/.env/.'}              | perhaps
      {'path':'*.env'}     | {'path':'/a/.env/b/../'}          | perhaps
      {'path':'*.env'}     | {'path':'/a/.env/b/'}             | no
      {'path':'rm *'}      | {'path':'cd ../..'}               | no
      {'path':'/etc/*'}    | {'path':' [\\'/etc/a\\']'}        | perhaps
      {'path':'/etc/*'}    | {'path':'[\\'/tmp/a\\']'}         | no
      {'body':'*DROP*'}    | {'body':'[1]'}                    | no
      {'path':'*DROP*'}    | {'path':'{}'}                     | no
      {'path':'*DROP*'}    | {'path':'[[]]'}                   | perhaps
      {'pth':'/tmp/*'}     | {'path':'/etc/a'}                 | perhaps
      {'force':true}       | {'force':false}                   | no
      {'force':true}       | {'force':'true'}                  | perhaps
      {'mode':'all'}       | {}                                | perhaps
      {'more':{'n':10}}    | {'more':{'n':1e1}}                | yes
      {'more':{'n':10}}    | {}                                | no
      {'model':{'dryRun':true}}          | {'model':{}}               | no
      {'model':{'dryRun':true}}          | {'model':null}             | no
      {'model':{'dryRun':true}}          | {'model':{'dryRun':true}}  | yes
      {'model':{'dryRun':true}}          | {'model':{'dry_run':true}} | perhaps
      {'model':{'dryRun':false}}         | {'model':{}}               | perhaps
      {'model':{'next':{'dryRun':true}}} | {}                         | no
      {'model':{'misspelt':true}}        | {}                         | perhaps
      {'preset':{'dryRun':true}}         | {}                         | perhaps
      {'steps':{'dryRun':true}}          | {}                         | no
      {'steps':{'dryRun':true}}          | {'steps':[{'dryRun':true}]} | yes
      {'either':{'id':'a'}}              | {'either':{'dryRun':true}} | no
      {'either':{'id':'a'}}              | {'either':'text'}          | perhaps
      {'path':'/etc/*'}                  | {'path':'/ETC/a'}          | perhaps
      {'alias':{'dryRun':true}}          | {}                         | perhaps
      {'nest':1}                         | {}                         | perhaps
      {'loop':{'dryRun':true}}           | {}                         | perhaps
      """)
  void anArgumentInDoubtRestrictsAndNeverAllows(String wanted, String arguments, String match)
      throws Exception {
    Rules denying = rules("{'arguments':" + wanted + ",'action':'deny'}");
    Rules allowing = rules("{'arguments':" + wanted + ",'action':'allow'}, {'action':'deny'}");
    assertThat(denying.decide(call(arguments)).action())
        .isEqualTo(match.equals("no") ? Action.ALLOW : Action.DENY);
    assertThat(allowing.decide(call(arguments)).action())
        .isEqualTo(match.equals("yes") ? Action.ALLOW : Action.DENY);
    assertThat(List.of(denying, allowing))
        .noneMatch(
            rules -> rules.hide(new ToolUse("files", "write", Json.MISSING, "", "", Json.MISSING)));
  }

  @Test
  void anArgumentPastTheReadersLimitIsInDoubt() throws Exception {
    String padding =
        IntStream.range(0, 100_001).mapToObj(i -> "'k" + i + "':0,").collect(Collectors.joining());
    ToolUse call = call("{'a':{'b':{'c':{'path':'ok'," + padding + "'path':'/etc/a'}}}}");
    assertThat(
            rules("{'arguments':{'a':{'b':{'c':{'path':'/etc/*'}}}},'action':'deny'}")
                .decide(call)
                .action())
        .isEqualTo(Action.DENY);
  }

  @Test
  void aToolThatIsNotListedMayBeAnySpellingAndHaveAnyAnnotation() throws Exception {
    ToolUse call = new ToolUse("files", "Delete-All ", Json.MISSING, "", "", Json.MISSING);
    assertThat(rules("{'tool':'delete_*','action':'deny'}").decide(call).action())
        .isEqualTo(Action.DENY);
    assertThat(rules("{'annotations':{'readOnlyHint':true},'action':'ask'}").decide(call).action())
        .isEqualTo(Action.ASK);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'mcpvisor':{'rules':[{'tool':'write','action':'alow'}]}}",
        "{'mcpvisor':{'rules':[{'tool':'write'}]}}",
        "{'mcpvisor':{'rules':[{'tol':'other','action':'allow'}]}}",
        "{'mcpvisor':{'rules':[{'tool':null,'action':'allow'}]}}",
        "{'mcpvisor':{'rules':[{'tool':[],'action':'deny'}]}}",
        "{'mcpvisor':{'rules':[{'tool':'a|b','action':'deny'}]}}",
        "{'mcpvisor':{'rules':[{'arguments':{'path':'${HOME}/*'},'action':'deny'}]}}",
        "{'mcpvisor':{'rules':[{'annotations':{'destructive':true},'action':'deny'}]}}",
        "{'mcpvisor':{'rules':[{'tool':'delete_.*','action':'deny'}]}}",
        "{'mcpvisor':{'defaults':{'rules':[{'tool':'other','action':'deny'}]}}}",
        "{'mcpServers':{'a':{'rules':[{'tool':'other','action':'ask'}]}}}",
        "{'mcpvisor':{'rules':['deny']}}",
        "{'mcpvisor':{'rules':{'tool':'other','action':'deny'}}}",
        "{'mcpvisor':{'policies':[{'tool':'other','action':'deny'}]}}",
        "{'mcpvizor':{'rules':[{'tool':'other','action':'deny'}]}}",
        "{'rules':[{'tool':'other','action':'deny'}]}"
      })
  void aRuleThatCannotBeReadDeniesAndNamesItsLine(String config) throws Exception {
    Decision decision = read(config).decide(call("{}"));
    assertThat(decision.action()).isEqualTo(Action.DENY);
    assertThat(decision.rules().get(0).problem()).contains("mcp.json:1:");
  }

  @Test
  void anUnreadableRuleSparesWhatItSurelyDoesNotName() throws Exception {
    assertThat(rules("{'server':'other','action':'alow'}").decide(call("{}")).action())
        .isEqualTo(Action.ALLOW);
    assertThat(read("{'rules':['Continue has such prompts']}").isEmpty()).isTrue();
    assertThat(read("{'other':{'rules':[{'pattern':'rm','action':'deny'}]}}").isEmpty()).isTrue();
    assertThat(rules("{'//':'one','//':'two','action':'ask'}").decide(call("{}")).action())
        .isEqualTo(Action.ASK);
  }

  @ParameterizedTest
  @CsvSource({"*__wr*,DENY", "files*,DENY", "f*_1mcp_write,DENY", "*__read,ALLOW", "fi*,ALLOW"})
  void aPatternOverTheListedNameTightens(String tool, Action expected) throws Exception {
    assertThat(rules("{'tool':'" + tool + "','action':'deny'}").decide(call("{}")).action())
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'mcpvisor':{'rules':[{'action':'deny'}],'rules':[]}}",
        "{'mcpvisor':{'rules':[{'action':'deny'}]},'mcpvisor':{}}",
        "{'mcpvisor':{'rules':[{'tool':'a','tool':'b','action':'deny'}]}}"
      })
  void aKeyThatIsWrittenTwiceLosesNoRule(String config) {
    assertThatThrownBy(() -> read(config)).hasMessageContaining("a rule would be lost");
  }

  @Test
  void aRuleMayNameAToolByItsChangedName() throws Exception {
    String listed = new ToolNamer("my.hub", List.of()).exposed("repo.delete", name -> false);
    for (String pattern : List.of(listed, "my_hub__repo_d*")) {
      Rules rules = rules("{'tool':'" + pattern + "','action':'deny'}");
      assertThat(
              Stream.of("repo.delete", "repo.create")
                  .filter(
                      tool ->
                          rules.hide(
                              new ToolUse(
                                  "my.hub", tool, Json.EMPTY_OBJECT, "", "", Json.MISSING))))
          .containsExactly("repo.delete");
    }
  }
}
