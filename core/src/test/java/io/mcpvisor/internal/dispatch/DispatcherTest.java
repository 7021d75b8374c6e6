package io.mcpvisor.internal.dispatch;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.SingleServerView;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which methods each revision has, and how the dispatcher shuts down. */
class DispatcherTest extends DispatchTestBase {
  @ParameterizedTest
  @CsvSource({
    "2024-11-05, 2024-11-05",
    "2025-03-26, 2025-03-26",
    "2025-06-18, 2025-06-18",
    "2025-11-25, 2025-11-25",
    "2026-07-28, 2025-11-25",
    "1999-01-01, 2025-11-25"
  })
  void initializeGetsTheWantedRevisionOrTheLastThatHasInitialize(String wanted, String agreed) {
    Json params = Json.object("protocolVersion", wanted);
    revision = Dispatcher.negotiate(Message.of("initialize", params));
    assertThat(request("initialize", params).onlyReply().result().get("protocolVersion").text())
        .isEqualTo(agreed);
  }

  @ParameterizedTest
  @CsvSource({
    "V2026_07_28, initialize",
    "V2026_07_28, ping",
    "V2026_07_28, logging/setLevel",
    "V2026_07_28, resources/subscribe",
    "V2026_07_28, resources/unsubscribe",
    "V2025_11_25, server/discover",
    "V2024_11_05, subscriptions/listen"
  })
  void aMethodOfAnotherRevisionIsNotFound(Revision spoken, String method) {
    revision = spoken;
    Message reply = request(method, "{}").onlyReply();
    assertThat(reply.errorCode()).isEqualTo(ErrorCode.METHOD_NOT_FOUND);
    assertThat(reply.errorText()).contains(spoken.date());
  }

  @Test
  void aServersOwnMethodIsServedOnlyInItsOwnView() {
    assertThat(request("shop/special", "{}").onlyReply().errorCode())
        .isEqualTo(ErrorCode.METHOD_NOT_FOUND);
    view = new SingleServerView("shop", () -> shop);
    RecordingResponder client = request("shop/special", "{}");
    answer(shop, OK);
    assertThat(client.onlyReply().result()).isEqualTo(OK);
  }

  @Test
  void tasksAreNotOfferedIfNoServerHasThem() {
    assertThat(request("tasks/list", "{}").onlyReply().errorCode())
        .isEqualTo(ErrorCode.METHOD_NOT_FOUND);
  }

  @Test
  void aMergedViewOfOneServerPassesUnknownMessages() {
    view = new PrefixedView(List.of(shop));
    request("shop/special", "{}");
    receive(Message.of("notifications/shop/hint", Json.MISSING));
    assertThat(shop.lastCall().request.message().method()).isEqualTo("shop/special");
    assertThat(shop.notifications).hasSize(1);
  }

  @Test
  void aCallWithNoIdIsNotPassedOnAsANotification() {
    view = new SingleServerView("shop", () -> shop);
    receive(Message.of("tools/call", json("{'name':'buy'}")));
    assertThat(shop.notifications).isEmpty();
    assertThat(shop.calls).isEmpty();
  }

  @Test
  void whatAViewOfSeveralServersDropsIsLoggedOnce() {
    HandshakeResult own = shop.catalog.handshakeResult();
    shop.catalog =
        shop.catalog.with(
            own.withCapabilities(own.capabilities().with("experimental", json("{'beam':{}}"))));
    for (int i = 0; i < 2; i++) {
      assertThat(
              request("initialize", "{}")
                  .onlyReply()
                  .result()
                  .get("capabilities")
                  .has("experimental"))
          .isFalse();
      request("shop/special", "{}");
      receive(Message.of("notifications/shop/hint", Json.MISSING));
    }
    assertThat(warnings).hasSize(3);
    assertThat(String.join("", warnings))
        .contains("beam", "shop/special", "notifications/shop/hint");
  }

  @Test
  void thePartsOfAMessageThatNoServerSeesAreLogged() {
    request("initialize", "{'_meta':{'tenant':1}}");
    receive(Message.of("tools/call", json(BUY)));
    revision = Revision.V2026_07_28;
    request("subscriptions/listen", "{'notifications':{'toolsListChanged':true,'beams':true}}");
    assertThat(shop.calls).isEmpty();
    assertThat(warnings)
        .satisfiesExactly(
            line -> assertThat(line).contains("_meta", "initialize"),
            line -> assertThat(line).contains("tools/call", "no id"),
            line -> assertThat(line).contains("beams"));
  }

  @Test
  void aSessionsLogLevelHoldsAtEveryServerUntilTheSessionEnds() {
    assertThat(request("logging/setLevel", "{'level':'loud'}").onlyReply().isError()).isTrue();
    request("logging/setLevel", "{'level':'info'}");
    request("logging/setLevel", "{'level':'error'}");
    assertThat(shop.logLevels.values()).containsExactly("error");
    assertThat(bank.logLevels.values()).containsExactly("error");
    session().close();
    assertThat(shop.logLevels).isEmpty();
  }

  @Test
  void drainingRefusesNewRequestsAndWaitsForOpenOnes() {
    RecordingResponder open = request("tools/call", BUY);
    CompletableFuture<Void> drained = new CompletableFuture<>();
    dispatcher().drain(drained);
    assertThat(request("tools/call", BUY).onlyReply().saysShuttingDown()).isTrue();
    assertThat(shop.calls).hasSize(1);
    assertThat(drained).isNotDone();
    answer(shop, OK);
    assertThat(open.onlyReply().result()).isEqualTo(OK);
    assertThat(drained).isDone();
    assertThat(endings()).containsExactly("not-sent", "ok");
  }

  @Test
  void aTokenPastItsRateLimitIsToldOfTheShutdownToo() {
    rateLimit = 1;
    request("ping", "{}");
    assertThat(request("ping", "{}").onlyReply().retryAfterSeconds()).isPositive();
    dispatcher().drain(new CompletableFuture<>());
    assertThat(request("ping", "{}").onlyReply().saysShuttingDown()).isTrue();
  }
}
