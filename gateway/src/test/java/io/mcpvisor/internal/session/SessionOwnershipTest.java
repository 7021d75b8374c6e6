package io.mcpvisor.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Home;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests who may use a session in the {@link SessionStore}, and whose sessions are evicted. */
class SessionOwnershipTest {
  private static final Principal ANN = new Principal("ann-id", "ann", false);
  private static final Principal BOB = new Principal("bob-id", "bob", false);

  private final FakeClock clock = new FakeClock();
  private final List<String> cancelled = new ArrayList<>();
  @AutoClose private final AsyncFileWriter fileWriter = new AsyncFileWriter(warning -> {});
  private SessionStore sessions;

  @BeforeEach
  void start(@TempDir Path folder) {
    sessions =
        new SessionStore(
            new SessionIdSigner(new byte[32]),
            new ClosedSessions(new Home(folder).closedSessions(), fileWriter, warning -> {}),
            Settings.DEFAULTS.with(Setting.MAX_SESSIONS, 8),
            clock);
  }

  private String open(Principal principal) throws SessionStore.Full {
    return sessions.open(principal, Revision.LATEST_STATEFUL, Json.EMPTY_OBJECT, "");
  }

  private ClientSession openSession(Principal principal) throws SessionStore.Full {
    return sessions.find(principal, open(principal), false);
  }

  private void startRequest(ClientSession session, String name) {
    session.opened(Json.of(1), reason -> cancelled.add(name));
  }

  @Test
  void aSessionInMemoryIsFoundOnlyByTheTokenThatOpenedIt() throws Exception {
    String id = open(ANN);
    assertThat(sessions.find(BOB, id, false)).isNull();
    assertThat(sessions.find(Principal.ANYONE, id, false)).isNull();
    assertThat(sessions.find(ANN, id, false)).isNotNull();
  }

  @Test
  void aNamedSessionIsSharedOnlyWithTheSameNameAndToken() throws Exception {
    ClientSession session = sessions.named(ANN, "work", Revision.LATEST);
    assertThat(sessions.named(ANN, "work", Revision.LATEST)).isSameAs(session);
    assertThat(sessions.named(ANN, "play", Revision.LATEST)).isNotSameAs(session);
    assertThat(sessions.named(BOB, "work", Revision.LATEST)).isNotSameAs(session);
  }

  @Test
  void aTokenPastItsQuarterEvictsItsOwnLeastRecentlyUsedSession() throws Exception {
    ClientSession bobs = openSession(BOB);
    String usedAgain = open(ANN);
    open(ANN);
    ClientSession kept = sessions.find(ANN, usedAgain, false);
    ClientSession newest = openSession(ANN);
    assertThat(sessions.all()).containsExactlyInAnyOrder(bobs, kept, newest);
  }

  @Test
  void aTokenWhoseQuarterIsBusyIsRefusedUntilItDropsOne() throws Exception {
    String first = open(ANN);
    open(ANN);
    sessions.all().forEach(session -> startRequest(session, "ann"));
    assertThatThrownBy(() -> open(ANN)).hasMessageContainingAll("a quarter of", "maxSessions");
    open(BOB);
    sessions.drop(first);
    open(ANN);
    assertThat(sessions.all()).hasSize(3);
  }

  @Test
  void droppingAllOfATokenCancelsTheRequestsInEachKindOfItsSessions() throws Exception {
    for (Principal principal : List.of(ANN, BOB)) {
      String name = principal.name();
      startRequest(openSession(principal), name + " signed");
      startRequest(sessions.named(principal, "work", Revision.LATEST), name + " named");
    }
    List<ClientSession> perRequest =
        List.of(
            sessions.perRequest(ANN, Revision.LATEST, ""),
            sessions.perRequest(BOB, Revision.LATEST, ""));
    perRequest.forEach(session -> startRequest(session, session.claims().principal().name()));
    try {
      sessions.dropAllOf(ANN);
    } finally {
      Reference.reachabilityFence(perRequest); // The store holds these only weakly.
    }
    assertThat(cancelled).containsExactlyInAnyOrder("ann signed", "ann named", "ann");
    assertThat(sessions.all()).hasSize(2);
  }

  @Test
  void onlyRequestsOfTheSameProgramAndTokenShareACallerKey() {
    assertThat(
            List.of(
                sessions.perRequest(ANN, Revision.LATEST, "editor"),
                sessions.perRequest(ANN, Revision.LATEST, "shell"),
                sessions.perRequest(BOB, Revision.LATEST, "editor"),
                sessions.perRequest(ANN, Revision.LATEST, ""),
                sessions.perRequest(ANN, Revision.LATEST, "")))
        .extracting(ClientSession::callerKey)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aResumedSessionMayHaveCalledBeforeUnlessItIsKnownToBeNew(boolean isNew) throws Exception {
    String id = open(ANN);
    sessions.drop(id);
    clock.advance(1);
    assertThat(sessions.find(ANN, id, isNew).callerKey().mayHaveCalledBefore(clock.now()))
        .isEqualTo(!isNew);
  }

  @Test
  void eachUseRestartsTheTimeoutAndEvictionReleasesWhatTheSessionHolds() throws Exception {
    String id = open(ANN);
    clock.advance(Duration.ofMinutes(20).toMillis());
    sessions.find(ANN, id, false).hold("process", () -> cancelled.add("process"));
    clock.advance(Duration.ofMinutes(29).toMillis());
    assertThat(cancelled).isEmpty();
    clock.advance(Duration.ofMinutes(2).toMillis());
    assertThat(cancelled).containsExactly("process");
    assertThat(clock.pendingTimers()).isZero();
  }
}
