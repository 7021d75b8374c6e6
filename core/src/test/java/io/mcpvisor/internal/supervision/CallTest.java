package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.ReplayPolicy;
import io.mcpvisor.internal.settings.Setting;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallTest extends SupervisorTestBase {
  private void progress() {
    Json token = server.current().lastCall().meta().get("progressToken");
    server
        .current()
        .say(
            Message.of(
                "notifications/progress", Json.object("progressToken", token).with("progress", 1)));
  }

  @Test
  void aCallWaitsUnsentForFortyFiveSeconds() {
    server.startMillis = MINUTE;
    start();
    RecordedCall early = call("write");
    clock.advance(45 * SECOND - 1);
    assertThat(early.outcomes).isEmpty();
    RecordedCall late = call("write");
    clock.advance(20 * SECOND);
    assertThat(early.failure().describe()).contains("waitTimeout", "not sent");
    assertThat(server.received("tools/call"))
        .extracting(Message::params)
        .extracting(params -> params.get("arguments"))
        .containsExactly(late.request.params().get("arguments"));
  }

  @Test
  void aCallThatTheDeadProcessNeverReadRunsOnTheNextOne() {
    start();
    server.current().frozen = true;
    RecordedCall recorded = call("write");
    server.current().die();
    settle();
    server.current().answer(server.current().lastCall());
    recorded.answer();
  }

  @Test
  void aCallUnderWhichItDiedFailsAtOnceAndNeverRunsAgain() {
    start();
    RecordedCall recorded = call("write");
    server.current().die();
    assertThat(recorded.failure().describe())
        .contains("alpha", "code 7", "Error: boom", "may have run", "being restarted");
    assertThat(recorded.failure().toJson().get("outcome").text()).isEqualTo("unknown");
    clock.advance(MINUTE);
    assertThat(server.received("tools/call")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "read, true, '', 2",
    "write, true, write, 2",
    "write, true, other, 1",
    "read, false, '', 1"
  })
  void onlyASafeCallIsReplayedAndOnlyOnce(String tool, boolean enabled, String listed, int runs) {
    set(Setting.REPLAY, new ReplayPolicy(enabled, Set.of(listed)));
    start();
    RecordedCall recorded = call(tool);
    for (int i = 0; i < 3; i++) {
      server.current().die();
      clock.advance(SECOND);
    }
    assertThat(server.received("tools/call")).hasSize(runs);
    assertThat(recorded.failure().mayHaveRun()).isTrue();
  }

  @Test
  void silenceTimesOutAndCancelsButRestartsNothing() {
    start();
    RecordedCall recorded = call("write");
    clock.advance(5 * MINUTE - 1);
    assertThat(recorded.outcomes).isEmpty();
    clock.advance(1);
    assertThat(recorded.failure().describe())
        .contains("callTimeout", "may have run", "still running");
    assertThat(server.received("notifications/cancelled"))
        .singleElement()
        .extracting(m -> m.params().get("requestId"))
        .isEqualTo(server.current().lastCall().id());
    clock.advance(10 * MINUTE);
    assertThat(server.instances).hasSize(1);
  }

  @Test
  void progressRenewsTheTimeUpToTwelveFold() {
    start();
    RecordedCall recorded = call("write");
    for (int i = 0; i < 14; i++) {
      clock.advance(4 * MINUTE);
      progress();
    }
    assertThat(recorded.notifications)
        .hasSize(14)
        .allMatch(m -> m.params().get("progressToken").text().equals("mine"));
    clock.advance(4 * MINUTE);
    assertThat(recorded.failure().describe()).contains("maxTimeoutFactor");
  }

  @Test
  void waitingForTheUserDoesNotCount() {
    start();
    RecordedCall recorded = call("write");
    clock.advance(4 * MINUTE);
    server.current().say(message("'id':0,'method':'elicitation/create'"));
    clock.advance(120 * MINUTE);
    recorded.questions.get(0).complete(message("'id':'theirs','result':{'action':'accept'}"));
    clock.advance(MINUTE - 1);
    assertThat(server.received(""))
        .singleElement()
        .hasToString("{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{\"action\":\"accept\"}}");
    assertThat(recorded.outcomes).isEmpty();
    clock.advance(1);
    assertThat(recorded.failure().reason()).isEqualTo(Outcome.Reason.TIMEOUT);
  }

  @Test
  void aCancelReachesTheServerAndWhatComesLateIsDropped() {
    start();
    RecordedCall recorded = call("write");
    recorded.call.cancel("enough");
    settle();
    progress();
    server.current().answer(server.current().lastCall());
    assertThat(server.received("notifications/cancelled")).hasSize(1);
    assertThat(recorded.outcomes).containsExactly(new Outcome.Cancelled(true));
    assertThat(recorded.notifications).isEmpty();
  }

  @Test
  void aCallCancelledWhileItWaitsIsNeverSent() {
    create();
    call("write").call.cancel("enough");
    settle();
    assertThat(server.received("tools/call")).isEmpty();
  }

  @Test
  void theCallPastTheLimitFailsAndTheOthersGoOn() {
    start();
    List<RecordedCall> calls = Stream.generate(() -> call("write")).limit(1025).toList();
    assertThat(calls.get(1024).failure().describe())
        .contains("1024 (the setting maxCalls)", "not sent");
    server.current().answer(server.current().lastCall());
    calls.get(1023).answer();
  }

  @Test
  void anEarlierCallerHearsOnceThatTheStateIsLost() {
    start();
    assertThat(callAndAnswer(alice).stateLost()).isFalse();
    server.current().die();
    assertThat(callAndAnswer(bob).stateLost()).isFalse();
    assertThat(callAndAnswer(alice).stateLost()).isTrue();
    assertThat(callAndAnswer(alice).stateLost()).isFalse();
  }

  @Test
  void aCallerFromBeforeOurOwnStartHearsItToo() {
    CallerKey history = new CallerKey(clock.now().minusSeconds(1));
    start();
    assertThat(callAndAnswer(new Caller(this, history, Json.EMPTY_OBJECT, null, false)).stateLost())
        .isTrue();
  }

  @Test
  void theNoticeCanBeSwitchedOff() {
    set(Setting.RESTART_NOTICE, false);
    start();
    callAndAnswer(alice);
    server.current().die();
    assertThat(callAndAnswer(alice).stateLost()).isFalse();
  }

  @Test
  void aServerThatLogsItsInputToStdoutIsNotAnswered() {
    start();
    call("write");
    server.current().say(server.current().lastCall());
    settle();
    assertThat(server.received("")).isEmpty();
  }

  @Test
  void aFirstCallThatNeverReachedTheOldProcessHearsOfNoLostState() {
    start();
    server.current().frozen = true;
    RecordedCall recorded = call("write");
    server.current().die();
    settle();
    server.current().answer(server.current().lastCall());
    assertThat(recorded.answer().stateLost()).isFalse();
  }

  @Test
  void aLateReplyOfAnOldProcessAnswersNoNewCall() {
    start();
    call("write");
    FakeServer.Instance old = server.current();
    old.die();
    settle();
    RecordedCall recorded = call("write");
    old.answer(server.current().lastCall());
    assertThat(recorded.outcomes).isEmpty();
  }

  @Test
  void aParseErrorWithNoIdEndsTheOnlyRunningCall() {
    start();
    RecordedCall recorded = call("write");
    server
        .current()
        .say(Message.error(Json.NULL, ErrorCode.METHOD_NOT_FOUND, "for a notification"));
    assertThat(recorded.outcomes).isEmpty();
    server.current().say(Message.error(Json.NULL, ErrorCode.PARSE_ERROR, "bad escape"));
    assertThat(recorded.failure().describe()).contains("bad escape", "may have run");
  }

  @Test
  void progressOnlyIncreasesAcrossAReplay() {
    start();
    RecordedCall call = call("read");
    for (List<Integer> steps : List.of(List.of(1, 2), List.of(1, 2, 3))) {
      settle();
      Json token = server.current().lastCall().id();
      steps.forEach(
          step ->
              server
                  .current()
                  .say(
                      Message.of(
                          "notifications/progress",
                          Json.object("progressToken", token).with("progress", step))));
      server.current().die();
    }
    assertThat(call.notifications)
        .extracting(each -> each.params().get("progress").asLong(0))
        .containsExactly(1L, 2L, 3L);
  }
}
