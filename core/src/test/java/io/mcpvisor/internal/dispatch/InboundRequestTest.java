package io.mcpvisor.internal.dispatch;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.SingleServerView;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How a request ends: with a reply, a failure or a cancellation, and exactly once. */
class InboundRequestTest extends DispatchTestBase {
  private static final Message PROGRESS = Message.of("notifications/progress", Json.EMPTY_OBJECT);

  @ParameterizedTest
  @EnumSource
  void aReplyFollowsItsProgressAndHasTheClientsId(Revision spoken) {
    revision = spoken;
    RecordingResponder client =
        request("tools/call", "{'name':'shop__buy','_meta':{'progressToken':5}}");
    shop.lastCall().listener.notified(PROGRESS);
    shop.lastCall().answer(OK, 0);
    shop.lastCall().listener.notified(PROGRESS);
    loop.run();
    assertThat(client.sent).hasSize(1);
    assertThat(client.onlyReply().id()).isEqualTo(ID);
    assertThat(texts(client.onlyReply())).containsExactly("done");
    assertThat(session().isIdle()).isTrue();
  }

  @Test
  void logMessagesBelowTheClientsLevelAreDropped() {
    request("logging/setLevel", "{'level':'warning'}");
    RecordingResponder client = request("tools/call", BUY);
    for (String level : List.of("info", "error")) {
      shop.lastCall()
          .listener
          .notified(Message.of("notifications/message", Json.object("level", level)));
    }
    loop.run();
    assertThat(client.sent)
        .extracting(log -> log.params().get("level").text())
        .containsExactly("error");
  }

  @Test
  void theEndOfAUrlElicitationReachesTheClientAfterTheReply() {
    openStream();
    request("tools/call", BUY);
    answer(shop, OK);
    shop.lastCall().listener.notified(Message.of("notifications/elicitation/complete", OK));
    loop.run();
    assertThat(pushed)
        .extracting(Message::method)
        .containsExactly("notifications/elicitation/complete");
  }

  @Test
  void aFailedToolCallIsAResultUnderTheClientsNameForTheServer() {
    view = new SingleServerView("alias", () -> shop);
    RecordingResponder client = request("tools/call", "{'name':'buy'}");
    end(shop, death(shop));
    Json result = client.onlyReply().result();
    assertThat(result.get("isError").isTrue()).isTrue();
    assertThat(result.get("_meta").get("io.mcpvisor/failure").get("outcome").text())
        .isEqualTo("unknown");
    assertThat(texts(client.onlyReply()).get(0))
        .contains("\"alias\" was lost", "private stderr")
        .endsWith("Hint for alias.");
  }

  @Test
  void anyOtherFailureIsAnErrorAndAnUntrustedClientSeesNoStderr() {
    principal = new Principal("token", "ci", false);
    view = new SingleServerView("shop", () -> shop);
    RecordingResponder client = request("prompts/get", "{'name':'greet'}");
    end(shop, death(shop));
    assertThat(client.onlyReply().errorCode()).isEqualTo(ErrorCode.INTERNAL_ERROR);
    assertThat(client.onlyReply().error().get("data").get("reason").text()).isEqualTo("died");
    assertThat(client.onlyReply().toString()).doesNotContain("private stderr");
  }

  @Test
  void theRestartNoticeEndsTheFirstResultOfANewProcess() {
    request("tools/call", BUY);
    answer(shop, OK);
    RecordingResponder client = request("tools/call", BUY);
    shop.lastCall().answer(OK, 1);
    loop.run();
    assertThat(texts(client.onlyReply()))
        .containsExactly("done", Outcome.Answered.restartNotice("shop"));
  }

  @Test
  void aServersErrorCannotClaimThatTheRequestWasNotSent() {
    RecordingResponder client = request("tools/call", BUY);
    end(shop, new Outcome.Answered(Message.shuttingDown(Json.of(9))));
    assertThat(client.onlyReply().isError()).isTrue();
    assertThat(client.onlyReply().saysShuttingDown()).isFalse();
  }

  @Test
  void aCancelledCallGetsNothingMoreAndIsRecordedOnce() {
    RecordingResponder client = request("tools/call", BUY);
    receive(Message.cancellation(Json.of("another"), "wrong request"));
    receive(Message.cancellation(ID, "enough"));
    assertThat(shop.lastCall().cancelReason).isEqualTo("enough");
    shop.lastCall().listener.notified(PROGRESS);
    answer(shop, OK);
    assertThat(client.dropped).containsExactly(ID);
    assertThat(client.sent).isEmpty();
    assertThat(client.replies).isEmpty();
    assertThat(endings()).containsExactly("cancelled");
  }

  @Test
  void aCallThatIsCancelledWhileItWaitsForACatalogIsNeverSent() {
    Catalog catalog = forgetCatalog(shop, ServerState.STARTING);
    RecordingResponder client = request("tools/call", BUY);
    receive(Message.cancellation(ID, "enough"));
    becomeReady(shop, catalog);
    assertThat(shop.calls).isEmpty();
    assertThat(client.dropped).containsExactly(ID);
    assertThat(endings()).containsExactly("cancelled");
  }

  @Test
  void aCallThatIsCancelledBeforeThePipelineReturnsIsStillCancelledThere() {
    RecordingResponder client = new RecordingResponder();
    Message call = Message.of("tools/call", json("{'name':'buy'}")).withId(ID);
    new InboundRequest(
            context(),
            call,
            client,
            new TaskHandler(memory.store(), clock, loop),
            loop,
            status -> "")
        .start(
            new CallPipeline(
                memory.replies(),
                clock,
                Oversight.of(who -> 0, List.of(records::add), new RuleBook(null))),
            inbound -> {
              inbound.forward(shop, call, inbound::finish);
              inbound.cancel("a write has failed");
            });
    assertThat(shop.lastCall().cancelReason).isEqualTo("a write has failed");
    assertThat(client.dropped).containsExactly(ID);
    assertThat(endings()).containsExactly("cancelled");
  }

  @ParameterizedTest
  @EnumSource
  void aClosedConnectionCancelsOnlyOnTheStatelessRevision(Revision spoken) {
    revision = spoken;
    request("tools/call", BUY).disconnect();
    assertThat(shop.lastCall().cancelReason != null).isEqualTo(spoken == Revision.V2026_07_28);
  }

  @Test
  void closingASessionCancelsItsCalls() {
    request("tools/call", BUY);
    session().close();
    assertThat(shop.lastCall().cancelReason).contains("session has ended");
  }
}
