package io.mcpvisor.internal.secret;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SecretStoreTest {
  /** Does what the manual of macOS says of security, and notes each command line. */
  private static final String SECURITY =
      """
      #!/bin/sh
      here=${0%/*}; echo "$*" >>"$here/calls"
      case $1 in
        -i) read -r line; echo "${line##* }" >"$here/key" ;;
        find-generic-password) [ ! -e "$here/locked" ] || exit 36; cat "$here/key" ;;
      esac
      """;

  @TempDir Path folder;

  private SecretStore store(Platform platform, Map<String, String> environment) {
    return new SecretStore(new Home(folder.resolve("home")), environment, platform);
  }

  private SecretStore withKey(String key) {
    return store(Platform.LINUX, Map.of(ServerGuard.KEY_VARIABLE, key));
  }

  private String stored() throws IOException {
    return Files.readString(folder.resolve("home/secrets.json"));
  }

  @Test
  void plainSecretsAreEncryptedOnceAKeyIsGivenAndAWrongKeyChangesNothing() throws IOException {
    withKey("").put(Map.of("a", "first é"));
    assertThat(stored()).contains("first");
    withKey("right").put(Map.of("b", "second"));
    String encrypted = stored();
    assertThat(encrypted).doesNotContain("first", "second");
    assertThatThrownBy(() -> withKey("wrong").put(Map.of("c", "third")))
        .hasMessageContaining("another key");
    assertThatThrownBy(() -> withKey("").get("a"))
        .hasMessageContaining("MCPVISOR_SECRET_KEY is not set");
    assertThat(withKey("").list()).containsOnlyKeys("a", "b");
    assertThat(stored()).isEqualTo(encrypted);
    assertThat(withKey("right").get("a")).isEqualTo("first é");

    Files.writeString(folder.resolve("home/secrets.json"), encrypted.replace("\"a\"", "\"c\""));
    assertThatThrownBy(() -> withKey("right").get("c"))
        .hasMessageContaining("mcpvisor secret set c");
  }

  @Test
  void aDamagedFileIsNeverOverwritten() throws IOException {
    withKey("").put(Map.of("a", "first"));
    Files.writeString(folder.resolve("home/secrets.json"), "{\"format\":1,");
    assertThatThrownBy(() -> withKey("").put(Map.of("b", "second")))
        .hasMessageContaining("Restore it");
    assertThat(stored()).isEqualTo("{\"format\":1,");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aLockedKeychainIsAskedOnceUntilAPersonUnlocksIt() throws IOException {
    assertThat(Files.writeString(folder.resolve("security"), SECURITY).toFile().setExecutable(true))
        .isTrue();
    Map<String, String> environment = Map.of("PATH", folder + ":/bin:/usr/bin");
    store(Platform.MAC, environment).put(Map.of("a", "first"));
    assertThat(Files.readString(folder.resolve("calls")) + stored())
        .doesNotContain(Files.readString(folder.resolve("key")).strip(), "first");

    Files.createFile(folder.resolve("locked"));
    Files.delete(folder.resolve("calls"));
    SecretStore gateway = store(Platform.MAC, environment);
    for (int i = 0; i < 3; i++) {
      assertThatThrownBy(() -> gateway.get("a")).hasMessageContaining("locked");
    }
    assertThat(Files.readAllLines(folder.resolve("calls"))).hasSize(1);
    Files.delete(folder.resolve("locked"));
    store(Platform.MAC, environment).encryption().unlock();
    assertThat(gateway.get("a")).isEqualTo("first");
  }
}
