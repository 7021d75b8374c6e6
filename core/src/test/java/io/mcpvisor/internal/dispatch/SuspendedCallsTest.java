package io.mcpvisor.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.SingleServerView;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SuspendedCallsTest {
  private static final int MIB = 1 << 20;

  private final FakeClock clock = new FakeClock();
  private final BoundedStore store = new BoundedStore(3 * MIB);
  private final SuspendedCalls suspendedCalls = new SuspendedCalls(clock, Runnable::run, store);
  private final Message request =
      Message.of("tools/call", Json.object("name", "ask")).withId(Json.of(1));
  private final RequestContext context =
      new RequestContext(
          new ClientSession(
              SessionClaims.unsigned(
                  clock.now(), Revision.LATEST, Json.EMPTY_OBJECT, Principal.ANYONE),
              new CallerKey(),
              true),
          new SingleServerView("a", () -> new FakeUpstream("a")),
          Revision.LATEST,
          new Caller(this, new CallerKey(), Json.EMPTY_OBJECT, null, true),
          null,
          true,
          NameLimit.NONE);

  /** Suspends a call whose server then stops waiting, and returns its requestState. */
  private Json suspendAndReply(int size) {
    RecordingResponder first = new RecordingResponder();
    Responder call = suspendedCalls.begin(context, request, first);
    call.send(Message.of("elicitation/create", Json.MISSING).withId(Json.of(7)));
    call.reply(Message.result(request.id(), Json.object("text", "x".repeat(size))));
    return first.onlyReply().result().get("requestState");
  }

  private Message retry(Json state) {
    RecordingResponder second = new RecordingResponder();
    assertThat(suspendedCalls.resume(context, request.withParam("requestState", state), second))
        .isTrue();
    return second.onlyReply();
  }

  @Test
  void repliesThatNobodyFetchesStayWithinTheBudgetAndTheLargestGoFirst() {
    Json small = suspendAndReply(10);
    Json largest = suspendAndReply(2 * MIB);
    for (int i = 0; i < 10; i++) {
      suspendAndReply(MIB);
      assertThat(store.used()).isLessThanOrEqualTo(3 * MIB);
    }
    assertThat(retry(small).result().get("text").text()).hasSize(10);
    assertThat(retry(largest).errorText()).contains("may have run");
  }

  @Test
  void manySmallCallsAreBoundedToo() {
    List<Json> states = Stream.generate(() -> suspendAndReply(1)).limit(2000).toList();
    assertThat(states.stream().filter(state -> !retry(state).isError()).count())
        .isBetween(1L, 1000L);
    assertThat(store.used()).isZero();
  }

  @Test
  void aCallIsGivenUpAfterTenMinutes() {
    Json state = suspendAndReply(MIB);
    clock.advance(Duration.ofMinutes(10).toMillis());
    assertThat(store.used()).isZero();
    assertThat(retry(state).isError()).isTrue();
  }
}
