package io.mcpvisor.internal.supervision;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Setting;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RestartTest extends SupervisorTestBase {
  private void outage() {
    start();
    server.broken = true;
    server.current().die();
  }

  @Test
  void aDeathIsFollowedByARestartAtOnce() {
    start();
    server.current().die();
    settle();
    assertThat(path())
        .containsExactly("idle>starting", "starting>ready", "ready>restarting", "restarting>ready");
    assertThat(transitions.get(2).cause()).isEqualTo(FakeServer.CRASH);
    assertThat(supervisor.status())
        .extracting(Status::pid, Status::restarts)
        .containsExactly(101L, 1);
  }

  @Test
  void theNewProcessWaitsUntilTheOldTreeIsGone() {
    server.lingerMillis = 3 * SECOND;
    start();
    server.current().die();
    call("write");
    supervisor.restart();
    clock.advance(3 * SECOND - 1);
    assertThat(server.instances).hasSize(1);
    settle();
    assertThat(state()).isEqualTo(ServerState.READY);
  }

  @Test
  void waitsDoubleWithJitterAndThenItFailsWithSlowAttempts() {
    outage();
    clock.advance(11 * MINUTE);
    long[] plain = {250, 500, 1000, 2000, 4000, 8000};
    long[] gaps =
        IntStream.range(2, server.instances.size())
            .mapToLong(
                i ->
                    server.instances.get(i).launchedAt - server.instances.get(i - 1).launchedAt - 1)
            .toArray();
    for (int i = 0; i < plain.length; i++) {
      assertThat(gaps[i]).isBetween(plain[i] * 4 / 5, plain[i] * 6 / 5);
    }
    assertThat(Arrays.copyOf(gaps, 6)).isNotEqualTo(plain);
    assertThat(Arrays.copyOfRange(gaps, 6, gaps.length)).containsExactly(5 * MINUTE, 5 * MINUTE);
    server.broken = false;
    clock.advance(5 * MINUTE);
    assertThat(path()).endsWith("ready>restarting", "restarting>failed", "failed>ready");
  }

  @Test
  void theWaitStopsGrowingAtThirtySeconds() {
    set(Setting.FAIL_AFTER, 1000);
    outage();
    clock.advance(60 * MINUTE);
    assertThat(
            server.current().launchedAt
                - server.instances.get(server.instances.size() - 2).launchedAt)
        .isBetween(24 * SECOND, 30 * SECOND + 1);
  }

  @Test
  void theCountResetsOnlyAfterThirtySecondsReady() {
    start();
    server.current().die();
    clock.advance(29 * SECOND);
    server.current().die();
    assertThat(supervisor.status().nextAttempt()).isAfter(clock.now());
    clock.advance(31 * SECOND);
    server.current().die();
    assertThat(supervisor.status().attempting()).isTrue();
  }

  @Test
  void aCallStartsADownServerUnlessAStartHasJustFailed() {
    outage();
    clock.advance(MINUTE);
    int lives = server.instances.size();
    RecordedCall first = call("write");
    RecordedCall sharing = call("write");
    settle();
    RecordedCall tooSoon = call("write");
    assertThat(server.instances).hasSize(lives + 1);
    assertThat(List.of(first, sharing, tooSoon))
        .allSatisfy(
            recorded -> {
              assertThat(recorded.failure().mayHaveRun()).isFalse();
              assertThat(recorded.failure().describe())
                  .contains("alpha", "Error: boom", "not sent", "again in 5 min");
            });
    server.broken = false;
    clock.advance(2 * SECOND);
    callAndAnswer(alice);
  }

  @Test
  void aStartThatTakesThreeMinutesHasFailed() {
    server.startMillis = 10 * MINUTE;
    start();
    clock.advance(3 * MINUTE - 51);
    assertThat(state()).isEqualTo(ServerState.STARTING);
    settle();
    assertThat(path()).endsWith("starting>restarting");
    assertThat(transitions.get(1).cause().summary()).contains("startTimeout");
    assertThat(server.instances.get(0).gone).isTrue();
  }

  @Test
  void maxRestartsIsObeyedEvenByCallsButNotByAPerson() {
    set(Setting.MAX_RESTARTS, 2);
    outage();
    clock.advance(60 * MINUTE);
    assertThat(call("write").failure().describe()).contains("stays down");
    assertThat(server.instances).hasSize(3);
    server.broken = false;
    CompletableFuture<Status> restarted = supervisor.restart();
    settle();
    assertThat(restarted.getNow(null).state()).isEqualTo(ServerState.READY);
    assertThat(path()).endsWith("restarting>failed", "failed>restarting", "restarting>ready");
  }

  @Test
  void restartOnExitFalseIsObeyed() {
    set(Setting.RESTART_ON_EXIT, false);
    start();
    RecordedCall safe = call("read");
    server.current().die();
    clock.advance(60 * MINUTE);
    assertThat(path()).endsWith("ready>failed");
    assertThat(safe.failure().mayHaveRun()).isTrue();
    assertThat(server.instances).hasSize(1);
  }

  @Test
  void aFirstStartCanFailForGood() {
    set(Setting.RESTART_ON_EXIT, false);
    server.broken = true;
    start();
    assertThat(path()).containsExactly("idle>starting", "starting>failed");
  }

  @Test
  void aManualRestartReportsItsFailureAndResetsTheCount() {
    outage();
    clock.advance(MINUTE);
    CompletableFuture<Status> restarted = supervisor.restart();
    settle();
    assertThat(restarted.getNow(null).lastFailure().cause()).isEqualTo(FakeServer.CRASH);
    assertThat(state()).isEqualTo(ServerState.RESTARTING);
  }

  @Test
  void aManualRestartIsGentleAndNoFailure() {
    start();
    supervisor.restart();
    settle();
    assertThat(server.instances.get(0).stoppedGently).isTrue();
    assertThat(path()).endsWith("ready>restarting", "restarting>ready");
    assertThat(supervisor.status().lastFailure()).isNull();
  }

  @Test
  void anIdleServerStartsOnFirstUse() {
    create();
    clock.advance(MINUTE);
    assertThat(server.instances).isEmpty();
    callAndAnswer(alice);
  }

  @Test
  void anUnusedServerStopsAndComesBackWithTheNextCall() {
    set(Setting.IDLE_TIMEOUT, Duration.ofMinutes(1));
    start();
    call("write");
    clock.advance(4 * MINUTE);
    server.current().answer(server.current().lastCall());
    clock.advance(MINUTE - 1);
    assertThat(state()).isEqualTo(ServerState.READY);
    clock.advance(60 * MINUTE);
    assertThat(server.instances).singleElement().matches(life -> life.gone && life.stoppedGently);
    assertThat(callAndAnswer(alice).stateLost()).isTrue();
    assertThat(path()).endsWith("ready>idle", "idle>starting", "starting>ready");
    assertThat(supervisor.status().restarts()).isZero();
  }

  @Test
  void aStoppedServerIsIdleUntilTheNextCallWhoseCallerIsTold() {
    server.lingerMillis = SECOND;
    start();
    callAndAnswer(alice);
    CompletableFuture<Void> stopped = supervisor.stop("unused");
    settle();
    assertThat(stopped).isNotDone();
    clock.advance(60 * MINUTE);
    assertThat(stopped).isDone();
    assertThat(server.instances).singleElement().matches(life -> life.gone && life.stoppedGently);
    assertThat(callAndAnswer(alice).stateLost()).isTrue();
    assertThat(path()).endsWith("ready>idle", "idle>starting", "starting>ready");
  }

  @Test
  void aStopEndsTheRetries() {
    outage();
    supervisor.stop("unused");
    int starts = server.instances.size();
    clock.advance(60 * MINUTE);
    assertThat(state()).isEqualTo(ServerState.IDLE);
    assertThat(server.instances).hasSize(starts);
  }

  @Test
  void aStopDoesNotReviveAServerThatMayNotRestart() {
    set(Setting.RESTART_ON_EXIT, false);
    start();
    server.current().die();
    settle();
    assertThat(supervisor.stop("unused")).isDone();
    call("write").failure();
    assertThat(server.instances).hasSize(1);
  }

  @Test
  void aSuccessorWaitsForItsPredecessor() {
    create();
    CompletableFuture<Void> gone = new CompletableFuture<>();
    supervisor.startAfter(gone);
    call("write");
    clock.advance(10 * SECOND);
    assertThat(server.instances).isEmpty();
    assertThat(supervisor.isBusyStarting(Duration.ofSeconds(5)))
        .as("a list goes on waiting")
        .isTrue();
    gone.complete(null);
    settle();
    assertThat(server.received("tools/call")).hasSize(1);
  }

  @Test
  void aDisabledServerNeverStarts() {
    set(Setting.DISABLED, true);
    start();
    assertThat(supervisor.restart().getNow(null).state()).isEqualTo(ServerState.DISABLED);
    assertThat(call("write").failure().describe()).contains("disabled");
    assertThat(server.instances).isEmpty();
  }

  @Test
  void anInvalidServerNeverStarts() {
    endpoint = new Endpoint.Invalid("it has no command");
    start();
    assertThat(supervisor.restart().getNow(null).state()).isEqualTo(ServerState.INVALID);
    assertThat(call("write").failure().describe()).contains("it has no command");
    assertThat(server.instances).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"STARTING", "READY", "UNRESPONSIVE", "RESTARTING", "FAILED"})
  void closingFromAnyStateEndsEverything(ServerState from) {
    server.startMillis = from == ServerState.STARTING ? MINUTE : 10;
    start();
    RecordedCall open = call("write");
    if (from == ServerState.UNRESPONSIVE) {
      server.current().frozen = true;
    } else if (from.isFault()) {
      server.broken = true;
      server.current().die();
    }
    while (state() != from) {
      settle();
    }
    CompletableFuture<Void> closed = supervisor.close("closing");
    clock.advance(MINUTE);
    assertThat(closed).isDone();
    assertThat(path()).endsWith(from + ">idle");
    assertThat(open.outcomes).hasSize(1);
    assertThat(call("write").failure().cause().summary()).isEqualTo("closing");
    assertThat(server.instances).allMatch(life -> life.gone);
    assertThat(clock.pendingTimers()).isZero();
  }
}
