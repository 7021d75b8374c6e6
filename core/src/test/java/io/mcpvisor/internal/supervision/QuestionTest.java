package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.RequestFailure;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuestionTest extends SupervisorTestBase {
  private static final Message SAMPLE = message("'id':'q','method':'sampling/createMessage'");
  private static final Message LOG =
      message("'method':'notifications/message','params':{'data':'private'}");

  @BeforeEach
  void ready() {
    start();
  }

  private List<Long> answerCodes() {
    settle();
    return server.received("").stream().map(Message::errorCode).toList();
  }

  @Test
  void aPingIsAnsweredAndUnknownRequestsOutsideACallAreRefused() {
    List.of("ping", "roots/list", "no/such")
        .forEach(method -> server.current().say(message("'id':1,'method':'" + method + "'")));
    assertThat(answerCodes()).containsExactly(0L, -32601L, -32601L);
  }

  @Test
  void unknownRequestsAndNotificationsGoToTheOneCaller() {
    RecordedCall call = call("write");
    server.current().say(message("'id':1,'method':'acme/ask'"));
    server.current().say(message("'method':'acme/tell'"));
    assertThat(call.questions).hasSize(1);
    assertThat(call.notifications).extracting(Message::method).containsExactly("acme/tell");
  }

  @Test
  void anUnknownNotificationForOneOfSeveralCallersIsDroppedAndLoggedOnce() {
    List<RecordedCall> calls = List.of(call(alice, "write"), call(bob, "write"));
    server.current().say(message("'method':'acme/tell'"));
    server.current().say(message("'method':'acme/tell'"));
    assertThat(calls).allMatch(call -> call.notifications.isEmpty());
    assertThat(warnings).singleElement().asString().contains("acme/tell", "dropped");
  }

  @Test
  void goesToTheOneSessionThatHasCallsOpen() {
    call(alice, "write");
    RecordedCall latest = call(alice, "write");
    server.current().say(SAMPLE);
    server.current().say(LOG);
    assertThat(latest.questions).hasSize(1);
    assertThat(latest.notifications).containsExactly(LOG);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void isRefusedWhileAnotherSessionHasACallOpenOrJustCancelled(boolean cancelled) {
    List<RecordedCall> calls = List.of(call(alice, "write"), call(bob, "write"));
    if (cancelled) {
      calls.get(0).call.cancel("enough");
    }
    server.current().say(SAMPLE);
    server.current().say(LOG);
    assertThat(answerCodes()).containsExactly(-32603L);
    assertThat(calls)
        .allMatch(recorded -> recorded.questions.isEmpty() && recorded.notifications.isEmpty());
  }

  @Test
  void isRefusedJustAfterAnotherSessionsStreamWasCut() {
    call(alice, "write");
    server
        .current()
        .events
        .lost(
            server.current().lastCall().id().asLong(0),
            new RequestFailure(RequestFailure.FailureKind.INTERRUPTED, FailureCause.of("cut")));
    RecordedCall other = call(bob, "write");
    server.current().say(SAMPLE);
    assertThat(other.questions).isEmpty();
  }

  @Test
  void movesToTheSessionsOtherCallIfItsOwnIsAnsweredFirst() {
    RecordedCall asking = call("write");
    call("write");
    server.current().say(SAMPLE);
    server.current().answer(server.current().lastCall());
    assertThat(asking.questions).singleElement().matches(question -> !question.isDone());
    assertThat(answerCodes()).isEmpty();
  }

  @Test
  void theEndOfAVisitIsToldOnlyToWhoWasSentOnIt() {
    RecordedCall visitor = call(alice, "write");
    server
        .current()
        .say(
            Message.error(
                server.current().lastCall().id(),
                -32042,
                "Log in",
                Json.object("elicitations", List.of(Json.object("elicitationId", "e")))));
    RecordedCall other = call(bob, "write");
    server
        .current()
        .say(
            message(
                "'method':'notifications/elicitation/complete','params':{'elicitationId':'e'}"));
    assertThat(visitor.notifications).hasSize(1);
    assertThat(other.notifications).isEmpty();
  }

  @Test
  void followsTheTransportWhereThatKnowsTheCall() {
    RecordedCall first = call(alice, "write");
    long id = server.current().lastCall().id().asLong(0);
    RecordedCall second = call(bob, "write");
    server.current().events.received(SAMPLE, id);
    assertThat(first.questions).hasSize(1);
    assertThat(second.questions).isEmpty();
  }

  @Test
  void isRefusedForAClientThatCannotAnswer() {
    call(alice, "write");
    server.current().say(message("'id':1,'method':'elicitation/create','params':{'mode':'url'}"));
    assertThat(answerCodes()).containsExactly(-32601L);
  }

  @Test
  void isWithdrawnWhenTheServerCancelsItOrDies() {
    RecordedCall recorded = call("write");
    server.current().say(SAMPLE);
    server.current().say(Message.cancellation(SAMPLE.id(), "never mind"));
    assertThat(answerCodes()).isEmpty();
    server.current().say(SAMPLE);
    server.current().die();
    assertThat(recorded.questions).hasSize(2).allMatch(CompletableFuture::isCancelled);
  }
}
