package io.mcpvisor.internal.config.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.config.Scratch;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Mistake;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LastGoodEntriesTest {
  private static final String GOOD =
      "'disabledTools': ['drop'], 'tags': ['web'], 'env': {'K': '${K}'}";

  private final LastGoodEntries entries = new LastGoodEntries();
  private Scratch user;
  private ConfigRereader rereader;
  private Predicate<ServerDefinition> filter = server -> true;

  @BeforeEach
  void createUser(@TempDir Path home) {
    user = new Scratch(home);
    user.environment().put("K", "one");
  }

  private ServerDefinition edit(String keys) throws Exception {
    return edit(keys, "'version': 1");
  }

  private ServerDefinition edit(String keys, String rest) throws Exception {
    Config config = save("{'mcpServers': {'a': {'command': 'x', " + keys + "}}, " + rest + "}");
    return entries
        .follow(config.withServers(config.servers().stream().filter(filter).toList()))
        .get(0);
  }

  private Config save(String text) throws Exception {
    Path file = user.save("mcp.json", text);
    if (rereader == null) {
      rereader =
          new ConfigRereader(
              ConfigReader.read(file, user.environment()), user.environment(), SecretSource.NONE);
    }
    return rereader.read();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          "'callTimeout': 'soon'"      | callTimeout   | ""
          "'callTimout': '5s'"         | callTimout    | ""
          "'args': 5"                  | args          | ""
          "'cwd': '${UNSET}'"          | UNSET         | ""
          "'blockedTools': ['drop']"   | blockedTools  | ""
          "'disabledTool': ['drop']"   | disabledTool  | ""
          "'disabledTools': {}"        | disabledTools | disabledTools
          "'disabledTools': true"      | disabledTools | disabledTools
          "'enabledTools': '${UNSET}'" | UNSET         | enabledTools
          "'disabled': 'ture'"         | disabled      | disabled
          "'disable': true"            | disable       | disabled
          "'tags': {}"                 | tags          | tags
          "'scope': 'sesion'"          | scope         | scope
          "'replay': 'flase'"          | replay        | replay
          "'envFilter': [[]]"          | envFilter     | envFilter
          """)
  void aWrongEditKeepsTheServerUntilItIsMended(String keys, String named, String inDoubt)
      throws Exception {
    ServerDefinition good = edit(GOOD);
    ServerDefinition kept = edit(keys + (named.equals("tags") ? "" : ", 'tags': ['web']"));
    assertThat(good.runsAs(kept)).isTrue();
    assertThat(kept.settings().get(Setting.DISABLED_TOOLS)).containsExactly("drop");
    assertThat(kept.settings().get(Setting.REPLAY).enabled()).isEqualTo(!named.equals("replay"));
    Mistake mistake = kept.settings().mistake();
    assertThat(mistake.message()).contains(named);
    assertThat(String.join(",", mistake.inDoubt().stream().map(Setting::name).toList()))
        .isEqualTo(inDoubt);
    assertThat(edit(GOOD)).isEqualTo(good);
  }

  @Test
  void aMistypedListRestrictsFromTheFirstStartAndHoldsNoLaterEditBack() throws Exception {
    Mistake mistake = edit("'enabledTols': ['read']").settings().mistake();
    assertThat(mistake.intended().get(Setting.ENABLED_TOOLS)).containsExactly("read");
    assertThat(edit("'enabledTols': ['read'], 'lazy': true").settings().get(Setting.LAZY)).isTrue();
    assertThat(edit("'lazy': 'maybe'").settings().mistake().coversEveryTool()).isTrue();
  }

  @Test
  void aWrongEditCanDisableAServerButCannotEnableIt() throws Exception {
    edit(GOOD);
    assertThat(edit("'disabled': true, 'lazy': 'maybe'").settings().get(Setting.DISABLED)).isTrue();
    edit("'disabled': true");
    assertThat(edit("'disbled': true").settings().get(Setting.DISABLED)).isTrue();
  }

  @Test
  void aVariableThatIsLostDoesNotRestartTheServer() throws Exception {
    ServerDefinition good = edit("'args': ['${K}']");
    user.environment().remove("K");
    assertThat(edit("'args': ['${K}']").endpoint()).isEqualTo(good.endpoint());
  }

  @Test
  void mistypedDefaultsStillRestrict() throws Exception {
    edit("'lazy': true", "'serverDefaults': {'disabledTools': ['a']}");
    Settings kept = edit("'lazy': true", "'serverDefault': {'disabledTools': ['b']}").settings();
    assertThat(kept.get(Setting.DISABLED_TOOLS)).containsExactly("a");
    assertThat(kept.mistake().intended().get(Setting.DISABLED_TOOLS)).containsExactly("b");
  }

  @Test
  void aMistakeInTheGatewaysSettingsHoldsNoRestrictionBack() throws Exception {
    edit("'lazy': true");
    ServerDefinition server = edit(GOOD, "'mcpvisor': {'maxSessions': 'many'}");
    assertThat(server.settings().get(Setting.DISABLED_TOOLS)).containsExactly("drop");
  }

  @Test
  void anUnknownKeyCannotTradeARestrictionForThatOfTheDefaults() throws Exception {
    String defaults = "'serverDefaults': {'disabledTools': ['a']}";
    ServerDefinition good = edit("'disabledTools': ['drop']", defaults);
    Settings kept = edit("'blockedTools': ['drop']", defaults).settings();
    assertThat(kept.get(Setting.DISABLED_TOOLS))
        .isEqualTo(good.settings().get(Setting.DISABLED_TOOLS));
    assertThat(kept.mistake().message()).contains("blockedTools");
  }

  @Test
  void defaultsUnderAnUnknownKeyStillRestrict() throws Exception {
    edit("'lazy': true", "'serverDefaults': {'disabledTools': ['a']}");
    Settings kept = edit("'lazy': true", "'common': {'disabledTools': ['a']}").settings();
    assertThat(kept.get(Setting.DISABLED_TOOLS)).containsExactly("a");
    assertThat(kept.mistake().message()).contains("common", "serverDefaults");
  }

  @Test
  void aWrongEditThatDropsTheTagsPutsThemInDoubt() throws Exception {
    edit(GOOD);
    assertThat(edit("'lazy': 'maybe'").settings().mistake().inDoubt())
        .containsExactly(Setting.TAGS);
  }

  @Test
  void aMistakeThatHidesTheTagsFromTheCommandLinesFilterKeepsTheServer() throws Exception {
    filter = server -> server.settings().get(Setting.TAGS).contains("web");
    edit(GOOD);
    assertThat(edit("'tag': ['web']").settings().mistake().coversEveryCall()).isFalse();
    assertThat(edit("'tags': ['web'], 'disabled': 'maybe'").settings().mistake()).isNotNull();
    assertThat(edit("'tags': ['db'], 'lazy': 'maybe'").settings().mistake().coversEveryCall())
        .isTrue();
  }

  @Test
  void unreadablePresetsHoldNoRestrictionBack() throws Exception {
    edit("'lazy': true");
    user.save("presets.json", "{");
    assertThat(edit(GOOD).settings().get(Setting.DISABLED_TOOLS)).containsExactly("drop");
    assertThat(rereader.read().problem()).contains("presets.json");
  }

  @Test
  void aMistypedListOfServersRemovesNone() throws Exception {
    String servers = "': {'a': {'command': 'x'}}, 'mcpTemplates': {'b': {'command': 'y'}}}";
    save("{'mcpServers" + servers);
    assertThatThrownBy(() -> save("{'mcpServer" + servers))
        .hasMessageContaining("Rename \"mcpServer\"");
  }

  @Test
  void anEntryThatWasNeverGoodIsInvalid() throws Exception {
    assertThat(edit("'lazy': 'maybe'").endpoint()).isInstanceOf(Endpoint.Invalid.class);
  }
}
