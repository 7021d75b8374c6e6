package io.mcpvisor.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SessionIdSignerTest {
  private static final Principal ANN = new Principal("ann-id", "ann", false);
  private static final UUID KEY = new UUID(1, 2);
  private static final Instant OPENED = Instant.parse("2030-01-01T00:00:00.123Z");

  private final SessionIdSigner signer = new SessionIdSigner(new byte[32]);
  private final List<String> warnings = new ArrayList<>();
  @TempDir Path folder;

  private static SessionClaims claims(Revision revision, Json capabilities) {
    return new SessionClaims(KEY, OPENED, revision, capabilities, ANN, "");
  }

  @Test
  void anIdCarriesEachRevision() {
    for (Revision revision : Revision.values()) {
      SessionClaims claims = claims(revision, Json.EMPTY_OBJECT);
      assertThat(signer.verify(signer.sign(claims), ANN)).isEqualTo(claims);
    }
  }

  @Test
  void anIdKeepsOnlyTheCapabilitiesThatTheGatewayUses() throws Exception {
    Json offered =
        Json.parse(
            "{\"sampling\":{\"tools\":{},\"x\":{}},\"elicitation\":true,\"roots\":{\"listChanged\":true},\"experimental\":{}}");
    assertThat(signer.verify(signer.sign(claims(Revision.LATEST, offered)), ANN).capabilities())
        .hasToString("{\"sampling\":{\"tools\":{}},\"roots\":{}}");
  }

  /** Clients keep their ids across an upgrade of the gateway, so the format must never change. */
  @Test
  void anIdFromAnEarlierReleaseStillWorks() throws Exception {
    Json capabilities = Json.parse("{\"sampling\":{\"context\":{}},\"elicitation\":{\"url\":{}}}");
    assertThat(signer.verify("AQAAAAAAAAABAAAAAAAAAAIAAAG42sW0ewIALS8CcY186M4bjZwt5cjxLvAq", ANN))
        .isEqualTo(claims(Revision.V2025_06_18, capabilities));
  }

  @Test
  void anIdWorksOnlyForItsPrincipal() {
    String id = signer.sign(claims(Revision.LATEST, Json.EMPTY_OBJECT));
    assertThat(signer.verify(id, Principal.OWNER)).isNull();
    assertThat(signer.verify(id, new Principal("new-id", "ann", false))).isNull();
  }

  @Test
  void textThatIsNoIdIsUnknown() {
    for (String text :
        List.of(
            "", "A".repeat(59), "A".repeat(61), "_".repeat(60), "=".repeat(60), "é".repeat(60))) {
      assertThat(signer.verify(text, ANN)).isNull();
    }
  }

  @Test
  void aDigestDependsOnTheTextAndOnTheKey() throws Exception {
    SessionIdSigner other = SessionIdSigner.load(new Home(folder).sessionKey(), warnings::add);
    assertThat(signer.digest("a"))
        .isEqualTo(signer.digest("a"))
        .isNotIn(signer.digest("b"), other.digest("a"));
  }

  @Test
  void aDamagedKeyIsReplacedOnceWithAWarning() throws Exception {
    StoredFile file = new Home(folder).sessionKey();
    file.write(Json.object("key", "short"));
    String digest = SessionIdSigner.load(file, warnings::add).digest("a");
    assertThat(SessionIdSigner.load(file, warnings::add).digest("a")).isEqualTo(digest);
    assertThat(warnings).singleElement().asString().contains("is damaged");
  }
}
