package io.mcpvisor.internal.config.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a user has disabled is never enabled again without a warning. */
class RestrictionsTest {
  @TempDir Path home;

  private Path save(String name, String json) throws Exception {
    Path file = home.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, json.replace('\'', '"'));
  }

  private ImportPlan importOf(Map<Path, String> clients) throws Exception {
    return new ImportPlan(home.resolve("ours.json"), clients, Set.of(), Map.of());
  }

  @Test
  void defaultsUndoNoRestrictionAndLoseNone() throws Exception {
    Path file =
        save(
            "mcp.json",
            "{'serverDefaults':{'disabled':false,'disabledTools':'a,b'},'mcpServers':{'s':{'command':'x','enabled':false,'excludeTools':['c']}}}");
    Settings settings = ConfigReader.read(file, Map.of()).servers().get(0).settings();
    assertThat(settings.get(Setting.DISABLED)).isTrue();
    assertThat(settings.get(Setting.DISABLED_TOOLS)).containsExactly("a", "b", "c");
  }

  @Test
  void whatIsLeftOutIsNamed() throws Exception {
    Path file =
        save(
            ".gemini/settings.json",
            "{'mcp':{'allowed':['a','b'],'excluded':['b']},'servers':{},'mcpServers':{'a':{'command':'x'},'b':{'command':'x'},'c':{'command':'x'}}}");
    Config config = ConfigReader.read(file, Map.of());
    assertThat(config.servers()).map(ServerDefinition::name).containsExactly("a");
    assertThat(String.join("\n", config.warnings()))
        .contains("mcpServers.b is left out", "mcpServers.c is left out", "a second list");
  }

  @Test
  void removingAServerAlsoRemovesItsHiddenDuplicate() throws Exception {
    Path file =
        save(
            "mcp.json",
            "{'mcpServers':{'a':{'command':'x'}},'mcpTemplates':{'a':{'command':'y'}}}");
    new ConfigEditor(file).remove("a");
    assertThat(ConfigReader.read(file, Map.of()).servers()).isEmpty();
  }

  @Test
  void importSaysWhichRestrictionsItDoesNotCarryOver() throws Exception {
    Path file =
        save(
            "a.json",
            "{'mcpServers':{'a':{'command':'x'},'b':{'command':'x','excludeTools':['rm']},'c':{'command':'y','disabeld':true}}}");
    ImportPlan plan = importOf(Map.of(file, "a client"));
    assertThat(plan.findings().get(1).note()).endsWith("without this one's disabledTools");
    assertThat(plan.warnings())
        .satisfiesExactly(
            typo -> assertThat(typo).contains("disabeld"),
            limit -> assertThat(limit).contains("inherit only"));
  }

  @Test
  void importKnowsAGatewayHoweverItIsStarted() throws Exception {
    save("1mcp/config.toml", "port = 3999");
    Path file =
        save(
            "1mcp/mcp.json",
            """
        {'mcpServers':{
          'npx':{'command':'npx','args':['-y','@1mcp/agent']},
          'bare':{'command':'/usr/bin/1mcp'},
          'flags':{'command':'mcpvisor','args':['--config','x','serve']},
          'port':{'url':'http://localhost:3999/mcp'},
          'files':{'command':'files','args':['/src/mcpvisor','/src/1mcp']}}}
        """);
    assertThat(importOf(Map.of(file, "1MCP")).additions()).containsOnlyKeys("files");
  }
}
