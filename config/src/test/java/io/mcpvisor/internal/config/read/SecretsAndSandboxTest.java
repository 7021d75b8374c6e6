package io.mcpvisor.internal.config.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretsAndSandboxTest {
  @TempDir Path folder;
  private final Map<String, String> secrets =
      new HashMap<>(Map.of("a.key", "p$ss ${HOME}", "site", "https://a.example/x"));
  private final LastGoodEntries lastGood = new LastGoodEntries();

  private Config read(String config) throws Exception {
    return ConfigReader.read(
        Files.writeString(folder.resolve("mcp.json"), config.replace('\'', '"')),
        Map.of("HOME", "/home/u"),
        name -> {
          if (name.equals("locked")) {
            throw new IOException("your keyring is locked");
          }
          return secrets.get(name);
        });
  }

  private Endpoint running(String entry) throws Exception {
    return lastGood.follow(read("{'mcpServers':{'a':" + entry + "}}")).get(0).endpoint();
  }

  @Test
  void aSecretStandsWhereAVariableMayAndIsNotExpandedAgain() throws Exception {
    assertThat(
            ((Endpoint.Command)
                    running(
                        "{'command':'x','env':{'A':'<${secret:a.key}>','B':'${secret:none:-d}'}}"))
                .env())
        .isEqualTo(Map.of("A", "<p$ss ${HOME}>", "B", "d"));
    ServerDefinition remote =
        read("{'mcpServers':{'a':{'url':'${secret:site}','headers':{'X':'${secret:a.key}'}}}}")
            .servers()
            .get(0);
    assertThat(new SecretMasker(remote, Map.of()).mask(remote.endpoint().toString()))
        .doesNotContain("p$ss", "a.example");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      'command':'${secret:a.key}'                                   | can read a command line
      'command':'x','args':['--key=${X:-${secret:a.key}}']          | can read a command line
      'command':'x','env':{'A':'${secret:none}'},'unsetVariables':'keep' | Run: mcpvisor secret set none
      'command':'x','env':{'A':'${secret:locked:-d}'}               | cannot be read: your keyring is locked
      'command':'x','sandboxEnabeld':true                           | may be meant to confine
      'command':'x','sandboxEnabled':'maybe'                        | true or false
      'command':'x','sandbox':{'network':{'deniedDomains':['a.example.']}} | is not a domain
      'command':'x','sandbox':{'network':{'deniedDomains':['a.example:99999']}} | is not a domain
      'command':'x','sandbox':true                                  | must be an object
      'command':'x','sandbox':{'filesystem':{'denyread':['/a']}}    | is not a key of a sandbox
      'command':'x','sandbox':{'filesystem':{'denyRead':'/a'}}      | must be a list
      'command':'x','sandbox':{'filesystem':{'denyRead':['${U}']}},'unsetVariables':'shell' | needs the variable U
      'command':'x','sandbox':{'network':{'deniedDomains':['https://a.example']}} | is not a domain
      """)
  void aMistakeIsNamedAndEndsAServerThatRanWithoutIt(String keys, String problem) throws Exception {
    assertThat(running("{" + keys + "}"))
        .isInstanceOfSatisfying(
            Endpoint.Invalid.class, invalid -> assertThat(invalid.problem()).contains(problem));
    running("{'command':'x'}");
    assertThat(running("{" + keys + "}") instanceof Endpoint.Invalid)
        .isEqualTo(!problem.contains("command line"));
  }

  @Test
  void anotherMistakeLeavesASandboxedServerRunning() throws Exception {
    Endpoint good = running("{'command':'x','sandboxEnabled':true}");
    assertThat(running("{'command':'x','sandboxEnabled':true,'callTimeout':'soon'}"))
        .isEqualTo(good);
  }

  @Test
  void theListsOfTheFileTheDefaultsAndTheEntryAreJoined() throws Exception {
    Config config =
        read(
            "{'sandbox':{'filesystem':{'denyRead':['~/a']}},'serverDefaults':{'sandbox':{'filesystem':{'denyRead':['/b']}}},"
                + "'mcpServers':{'a':{'command':'x','scope':'workspace','sandbox':{'filesystem':{'denyRead':['${workspaceFolder}/c']}}},'b':{'command':'x','sandboxEnabled':false},'c':{'url':'https://c.example'}}}");
    assertThat(
            ((Endpoint.Command) config.servers().get(0).in(Path.of("/w")).endpoint())
                .sandbox()
                .denyRead())
        .containsExactly("/home/u/a", "/b", "/w/c");
    assertThat(config.servers().get(1).endpoint())
        .hasToString("Command[program=x, args=[], env={}, cwd=null]");
    assertThat(config.servers().get(2).isRemote()).isTrue();
  }

  @Test
  void aLockedStoreStopsOnlyTheWebhook() throws Exception {
    Config config =
        read(
            "{'mcpServers':{'a':{'command':'x'}},'mcpvisor':{'alerts':{'after':'3s','webhook':'${secret:locked}'}}}");
    assertThat(config.alerting().webhook()).isNull();
    assertThat(config.alerting().after()).hasSeconds(3);
    assertThat(config.warnings())
        .singleElement()
        .asString()
        .contains("webhook", "keyring is locked");
    assertThat(config.awaitsSecrets()).isTrue();
  }

  @Test
  void aWishForASandboxIsNeverOverlooked() throws Exception {
    Config config =
        read(
            "{'serverDefaults':{'sandboxEnabled':false},'mcpServers':{'a':{'command':'x','sandbox':{}}}}");
    assertThat(((Endpoint.Command) config.servers().get(0).endpoint()).sandbox()).isNotNull();
    assertThatThrownBy(() -> read("{'sandboxEnabled':true,'mcpServers':{'a':{'command':'x'}}}"))
        .hasMessageContaining("serverDefaults");
  }

  @Test
  void aSecretThatWouldCutAUrlShortIsRefused() throws Exception {
    secrets.put("key", "one#two");
    assertThat(running("{'url':'https://a.example/?k=${secret:key}'}").toString())
        .contains("%23")
        .doesNotContain("two");
  }
}
