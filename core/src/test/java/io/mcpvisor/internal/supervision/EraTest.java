package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Setting;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which handshake a server gets. Unless a test says otherwise, the server speaks both eras. */
class EraTest extends SupervisorTestBase {
  @BeforeEach
  void speakBoth() {
    server.methods.put(
        "server/discover",
        request -> json("{'supportedVersions':['2026-07-28'],'capabilities':{'tools':{}}}"));
  }

  private boolean isStateless() {
    assertThat(state()).isEqualTo(ServerState.READY);
    return supervisor.catalog().handshakeResult().revision().isStateless();
  }

  private void clientComes(boolean stateless) {
    supervisor.noteClient(stateless);
    settle();
  }

  @Test
  void anUnusedProcessGivesWayToItsClientsEraWithNoRestartOrNotice() {
    start();
    supervisor.noteClient(false);
    assertThat(supervisor.isChangingEra()).isTrue();
    settle();
    assertThat(isStateless()).isFalse();
    assertThat(supervisor.isChangingEra()).isFalse();
    assertThat(supervisor.status().restarts()).isZero();
    assertThat(callAndAnswer(alice).generation().number()).isZero();
  }

  @Test
  void clientsOfBothErasGetTheEarlierOne() {
    start();
    clientComes(true);
    assertThat(isStateless()).isTrue();
    clientComes(false);
    clientComes(true);
    assertThat(isStateless()).isFalse();
    assertThat(server.instances).hasSize(2);
  }

  @Test
  void aUsedProcessIsKeptUntilItsNextStart() {
    start();
    clientComes(true);
    callAndAnswer(alice);
    clientComes(false);
    assertThat(isStateless()).isTrue();
    assertThat(warnings).singleElement().asString().contains("protocolVersion");
    server.current().die();
    settle();
    assertThat(isStateless()).isFalse();
  }

  @Test
  void aClientThatComesDuringTheStartNeverSeesTheOtherErasCatalog() {
    create();
    supervisor.start();
    supervisor.noteClient(false);
    settle();
    assertThat(isStateless()).isFalse();
    assertThat(server.instances.get(0).received("tools/list")).isEmpty();
    assertThat(path()).containsExactly("idle>starting", "starting>ready");
  }

  @ParameterizedTest
  @ValueSource(strings = {"refuses", "ignores", "exits"})
  void aServerWithOnlyTheNewEraIsTriedOnceEvenAcrossRuns(String reaction) {
    server.methods.put(
        "initialize",
        request -> {
          if (reaction.equals("exits")) {
            server.current().die();
          }
          return null;
        });
    if (reaction.equals("refuses")) {
      server.methods.remove("initialize");
    }
    start();
    clientComes(false);
    clock.advance(3 * SECOND);
    assertThat(isStateless()).isTrue();
    assertThat(supervisor.status().lastFailure()).isNull();
    saved = Catalog.fromJson(supervisor.wholeCatalog().toJson());
    start();
    clientComes(false);
    assertThat(server.received("initialize")).hasSize(1);
  }

  @Test
  void aServerWithOnlyTheOldEraIsNotStartedAgainForANewClient() {
    server.methods.remove("server/discover");
    start();
    clientComes(true);
    assertThat(server.instances).hasSize(1);
  }

  @Test
  void aPinHoldsWhateverTheClientsSpeak() {
    set(Setting.PROTOCOL_VERSION, Optional.of("2025-06-18"));
    start();
    clientComes(true);
    assertThat(server.received("server/discover")).isEmpty();
    assertThat(server.received("initialize")).singleElement().asString().contains("2025-06-18");
  }

  @ParameterizedTest
  @CsvSource({"2026-07-28, server/discover", "2025-11-25, initialize"})
  void aPinThatTheServerRefusesFailsTheStartAndIsNamed(String pin, String refused) {
    set(Setting.PROTOCOL_VERSION, Optional.of(pin));
    server.methods.remove(refused);
    start();
    assertThat(supervisor.status().lastFailure().cause().summary())
        .contains("protocolVersion", pin);
  }

  @Test
  void everyRevisionCanBePinned() {
    assertThat(Setting.REVISIONS).isEqualTo(Revision.dates());
  }

  @Test
  void aServerThatAnswersTheProbeLateStillGetsItsClientsEra() {
    var discover = server.methods.put("server/discover", request -> null);
    var initialize = server.methods.put("initialize", request -> null);
    start();
    clientComes(true);
    clock.advance(3 * SECOND);
    server.methods.put("server/discover", discover);
    Message probe = server.received("server/discover").get(0);
    Message late = server.received("initialize").get(0);
    server.current().say(Message.result(probe.id(), discover.apply(probe)));
    server.current().say(Message.result(late.id(), initialize.apply(late)));
    settle();
    assertThat(isStateless()).isTrue();
  }

  @Test
  void aRestartGivesTheEarlierEraAnotherTry() {
    var initialize = server.methods.remove("initialize");
    start();
    clientComes(false);
    assertThat(isStateless()).isTrue();
    server.methods.put("initialize", initialize);
    supervisor.restart();
    settle();
    assertThat(isStateless()).isFalse();
  }
}
