package io.mcpvisor.internal.config.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SecretSource;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NameLimitSetupTest extends ImportAndSetup {
  private OptionalInt limitFor(KnownClient client) throws Exception {
    return new ClientSetup(
            client, client.file(user.environment()), null, user.environment(), SecretSource.NONE)
        .maxNameLength();
  }

  @ParameterizedTest
  @CsvSource({"CLAUDE_CODE, 49", "CODEX, 49", "GEMINI, 50", "OPENCODE, 55"})
  void aNewEntryGetsTheRoomBehindItsClientsPrefix(KnownClient client, int limit) throws Exception {
    assertThat(limitFor(client)).hasValue(limit);
  }

  @Test
  void anEntryThatExistsKeepsItsNames() throws Exception {
    saveFor(
        KnownClient.CURSOR,
        "{\"mcpServers\":{\"mcpvisor\":{\"url\":\"http://127.0.0.1:3050/mcp\"}}}");
    assertThat(limitFor(KnownClient.CURSOR)).isEmpty();
    saveFor(
        KnownClient.CURSOR,
        "{\"mcpServers\":{\"mcpvisor\":{\"command\":\"mcpvisor\",\"args\":[\"proxy\",\"--max-name-length\",\"30\"]}}}");
    assertThat(limitFor(KnownClient.CURSOR)).hasValue(30);
  }

  @Test
  void aRuleThatAShorterNameWouldEscapePreventsTheLimit() throws Exception {
    saveFor(KnownClient.OPENCODE, "{\"permission\":{\"*_delete\":\"deny\"}}");
    assertThat(limitFor(KnownClient.OPENCODE)).isEmpty();
  }
}
