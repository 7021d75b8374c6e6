package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Endpoint;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class HandshakeTest extends SupervisorTestBase {
  private static final String DISCOVER = "server/discover";

  private void becomeNew() {
    server.methods.remove("initialize");
    server.methods.put(
        DISCOVER,
        request ->
            json(
                "{'supportedVersions':['2026-07-28'],'capabilities':{'tools':{'listChanged':true},'resources':{'subscribe':true}}}"));
    server.methods.put("subscriptions/listen", request -> null);
  }

  private Revision revision() {
    assertThat(state()).isEqualTo(ServerState.READY);
    return supervisor.catalog().handshakeResult().revision();
  }

  private void restart() {
    server.current().die();
    settle();
  }

  @Test
  void anOldServerIsProbedOnlyOnce() {
    start();
    restart();
    assertThat(revision()).isEqualTo(Revision.V2025_06_18);
    assertThat(server.received(DISCOVER)).hasSize(1);
  }

  @Test
  void whatItPrintsAboutTheProbeIsLeftOutOfLaterCauses() {
    start();
    clock.advance(SECOND);
    assertThat(server.current().forgottenOutput).isEqualTo(DISCOVER);
    restart();
    clock.advance(SECOND);
    assertThat(server.current().forgottenOutput).isNull();
  }

  @Test
  void oneThatIgnoresTheProbeCostsTwoSeconds() {
    server.methods.put(DISCOVER, request -> null);
    start();
    assertThat(server.received("initialize")).isEmpty();
    clock.advance(2 * SECOND);
    assertThat(revision()).isEqualTo(Revision.V2025_06_18);
  }

  @Test
  void aSlowRemoteOneIsNotTakenForOldSoSoon() {
    endpoint = new Endpoint.Remote(URI.create("http://localhost/mcp"), Map.of(), false, null);
    server.methods.put(DISCOVER, request -> null);
    start();
    clock.advance(14 * SECOND);
    assertThat(server.received("initialize")).isEmpty();
    clock.advance(SECOND);
    assertThat(revision()).isEqualTo(Revision.V2025_06_18);
  }

  @Test
  void oneThatDiesOfTheProbeHasNotCrashed() {
    server.methods.put(
        DISCOVER,
        request -> {
          server.current().die();
          return null;
        });
    start();
    assertThat(path()).containsExactly("idle>starting", "starting>ready");
    assertThat(supervisor.status())
        .extracting(Status::restarts, Status::lastFailure)
        .containsExactly(0, null);
  }

  @Test
  void aNewServerGetsMetadataOnEachRequestAndIsProbedItsOwnWay() {
    becomeNew();
    start();
    call("write");
    clock.advance(25 * SECOND);
    assertThat(server.current().received)
        .allMatch(message -> message.meta().get(RequestMeta.REVISION).text().equals("2026-07-28"));
    assertThat(server.current().lastCall().meta().get(RequestMeta.CAPABILITIES))
        .isEqualTo(alice.capabilities());
    assertThat(server.received("ping")).isEmpty();
    assertThat(server.received(DISCOVER)).hasSize(4);
  }

  @Test
  void aSlowNewServerIsKnownByItsLateAnswer() {
    becomeNew();
    server.startMillis = 5 * SECOND;
    start();
    clock.advance(5 * SECOND);
    assertThat(server.received("initialize")).hasSize(1);
    assertThat(revision()).isEqualTo(Revision.V2026_07_28);
  }

  @Test
  void anUpgradeAndADowngradeAreBothFollowed() {
    Map<String, Function<Message, Json>> old = new HashMap<>(server.methods);
    start();
    becomeNew();
    restart();
    assertThat(revision()).isEqualTo(Revision.V2026_07_28);
    server.methods.putAll(old);
    server.methods.put(DISCOVER, request -> null);
    restart();
    clock.advance(4 * MINUTE);
    assertThat(revision()).isEqualTo(Revision.V2025_06_18);
  }

  @Test
  void anUnknownRevisionIsAFailedStartThatNamesIt() {
    server.methods.put("initialize", request -> json("{'protocolVersion':'1999-01-01'}"));
    start();
    assertThat(supervisor.status().lastFailure().cause().summary())
        .contains("1999-01-01", "2025-11-25");
  }

  @Test
  void aListenThatEndsIsOpenedAgainWithItsResources() {
    becomeNew();
    start();
    supervisor.subscribe("a://b", update -> {});
    settle();
    List<Message> listens = server.received("subscriptions/listen");
    server.current().say(Message.result(listens.get(listens.size() - 1).id(), Json.EMPTY_OBJECT));
    clock.advance(SECOND);
    assertThat(server.received("subscriptions/listen"))
        .hasSize(listens.size() + 1)
        .last()
        .extracting(listen -> listen.params().get("notifications"))
        .isEqualTo(json("{'toolsListChanged':true,'resourceSubscriptions':['a://b']}"));
  }

  @Test
  void aSubscriptionThatIsRefusedCostsTheOthersNothing() {
    becomeNew();
    start();
    server
        .current()
        .say(
            Message.of("notifications/subscriptions/acknowledged", Json.MISSING)
                .withMeta(
                    RequestMeta.SUBSCRIPTION, server.received("subscriptions/listen").get(0).id()));
    CompletableFuture<Optional<Message>> refusal = supervisor.subscribe("bad://uri", update -> {});
    settle();
    server
        .current()
        .say(
            Message.error(
                server.received("subscriptions/listen").get(1).id(),
                ErrorCode.INVALID_PARAMS,
                "No"));
    clock.advance(MINUTE);
    assertThat(refusal.getNow(null)).isPresent();
    assertThat(server.received("subscriptions/listen")).hasSize(2);
    assertThat(server.received("notifications/cancelled")).isEmpty();
  }

  @Test
  void aRoundTripSurvivesARestartWhileTheUserThinks() {
    becomeNew();
    start();
    RecordedCall recorded = call("write");
    server
        .current()
        .say(
            Message.result(
                server.current().lastCall().id(),
                json(
                    "{'resultType':'input_required','inputRequests':{'k':{'method':'elicitation/create'}},'requestState':'s'}")));
    restart();
    clock.advance(60 * MINUTE);
    recorded.questions.get(0).complete(Message.result(Json.of(1), json("{'action':'accept'}")));
    settle();
    assertThat(server.current().lastCall().params().toString())
        .endsWith("\"inputResponses\":{\"k\":{\"action\":\"accept\"}},\"requestState\":\"s\"}");
    server.current().answer(server.current().lastCall());
    recorded.answer();
  }
}
