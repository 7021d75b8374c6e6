package io.mcpvisor.internal.supervision;

import static io.mcpvisor.internal.json.JsonText.json;
import static io.mcpvisor.internal.json.JsonText.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.Spare;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SpareTest extends SupervisorTestBase {
  @BeforeEach
  void useASpare() {
    launcher = new Spare(server, clock).newUser(warnings::add);
  }

  @Test
  void aSpareGetsOnlyTheGreetingUntilItTakesOver() {
    FakeServer.Instance spare = startWithSpare();
    assertThat(spare.received).extracting(Message::method).containsExactly("initialize");

    server.tools = json("[{'name':'write'},{'name':'other'}]");
    server.instances.get(0).die();
    RecordedCall call = call("write");
    clock.advance(server.lingerMillis);
    assertThat(spare.received)
        .extracting(Message::method)
        .containsExactly(
            "initialize", "notifications/initialized", "ping", "tools/list", "tools/call");
    spare.answer(spare.lastCall());
    assertThat(call.answer().reply().isError()).isFalse();
    assertThat(supervisor.status().pid()).isEqualTo(101);
    assertThat(supervisor.catalog().tool("other").isObject()).isTrue();

    awaitSpare();
    assertThat(running()).hasSize(2);
  }

  @Test
  void aCallThatTheDeadProcessMayHaveRunIsNotSentToTheSpare() {
    FakeServer.Instance spare = startWithSpare();
    RecordedCall call = call("write");
    server.instances.get(0).die();
    settle();
    assertThat(call.failure().mayHaveRun()).isTrue();
    assertThat(spare.received("tools/call")).isEmpty();
  }

  @Test
  void aServerThatCannotRunTwiceIsTriedThreeTimesAndStaysReady() {
    start();
    server.broken = true;
    clock.advance(60 * MINUTE);
    assertThat(server.instances).hasSize(1 + Spare.MAX_FAILURES);
    assertThat(path()).containsExactly("idle>starting", "starting>ready");
    assertThat(warnings).last().asString().contains("remove the setting spare");

    server.broken = false;
    server.instances.get(0).die();
    settle();
    awaitSpare();
    assertThat(running()).hasSize(2);
  }

  @Test
  void aSpareThatNeverAnswersOrThatFloodsIsReplaced() {
    start();
    server.onLaunch = instance -> instance.frozen = true;
    awaitSpare();
    FakeServer.Instance silent = server.current();
    server.onLaunch = instance -> {};
    clock.advance(settings.millis(Setting.START_TIMEOUT) + MINUTE);
    FakeServer.Instance flooding = server.current();
    IntStream.range(0, 1000)
        .forEach(unused -> flooding.say(message("'method':'notifications/message'")));
    clock.advance(MINUTE);
    assertThat(running()).hasSize(2).doesNotContain(silent, flooding);
    assertThat(supervisor.status().restarts()).isZero();
  }

  @Test
  void aSpareIsAnsweredWhenItPingsAndItsOutputIsKept() {
    FakeServer.Instance spare = startWithSpare();
    spare.say(message("'id':7,'method':'ping'"));
    spare.events.printed("listening");
    settle();
    assertThat(spare.received)
        .last()
        .matches(reply -> reply.isReply() && reply.id().equals(Json.of(7)));
    server.instances.get(0).die();
    settle();
    assertThat(printed).containsExactly("listening");
  }

  @Test
  void aSpareThatFrozeWhileItWaitedIsReplacedAndTheCallRunsOnce() {
    FakeServer.Instance spare = startWithSpare();
    spare.frozen = true;
    server.instances.get(0).die();
    RecordedCall call = call("write");
    clock.advance(settings.millis(Setting.PROBE_TIMEOUT) + 2 * SECOND);
    assertThat(spare.gone).isTrue();
    assertThat(state()).isEqualTo(ServerState.READY);
    assertThat(server.received("tools/call")).hasSize(1);
    assertThat(call.outcomes).isEmpty();
  }

  @Test
  void aRecycledProcessIsFollowedByTheSpare() {
    set(Setting.RESTART_ON, List.of("Target closed"));
    startWithSpare();
    FakeServer.Instance live = server.instances.get(0);
    call("write");
    live.fail(live.lastCall(), "Target closed");
    settle();
    assertThat(live.gone).isTrue();
    assertThat(supervisor.status().pid()).isEqualTo(101);
  }

  @Test
  void aRestartOnRequestTakesNoOldProcess() {
    FakeServer.Instance spare = startWithSpare();
    supervisor.restart();
    settle();
    assertThat(spare.gone).isTrue();
    assertThat(supervisor.status().pid()).isEqualTo(102);
  }

  @Test
  void aSpareThatWasToldOtherCapabilitiesIsNotTaken() {
    FakeServer.Instance spare = startWithSpare();
    supervisor.declareApps();
    server.instances.get(0).die();
    settle();
    assertThat(supervisor.status().pid()).isEqualTo(102);
    assertThat(spare.gone).isTrue();
  }

  @Test
  void aSpareThatIsNotTakenDoesNotOutliveAFailedStart() {
    FakeServer.Instance spare = startWithSpare();
    supervisor.declareApps();
    server.broken = true;
    server.instances.get(0).die();
    settle();
    assertThat(spare.gone).isTrue();
  }

  @Test
  void changedSettingsRenewTheSpare() {
    FakeServer.Instance old = startWithSpare();
    supervisor.reconfigure(settings.with(Setting.CALL_TIMEOUT, Duration.ofMinutes(7)));
    clock.advance(5 * SECOND);
    assertThat(old.gone).isTrue();
    assertThat(server.instances).hasSize(3);
    server.instances.get(0).die();
    settle();
    assertThat(supervisor.status().pid()).isEqualTo(102);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aSpareWhoseFolderHasBeenReplacedIsNotTaken(@TempDir Path parent) throws IOException {
    Path folder = Files.createDirectory(parent.resolve("work"));
    endpoint = new Endpoint.Command("fake", List.of(), Map.of(), folder);
    FakeServer.Instance spare = startWithSpare();
    Files.move(folder, parent.resolve("old"));
    Files.createDirectory(folder);
    server.instances.get(0).die();
    settle();
    assertThat(spare.gone).isTrue();
    assertThat(supervisor.status().pid()).isEqualTo(102);
  }

  @Test
  void aSpareEndsWithItsIdleServer() {
    set(Setting.IDLE_TIMEOUT, Duration.ofMinutes(1));
    startWithSpare();
    clock.advance(10 * MINUTE);
    assertThat(running()).isEmpty();
  }

  @Test
  void closingWaitsForTheSpare() {
    startWithSpare();
    CompletableFuture<Integer> left =
        supervisor.close("done").thenApply(unused -> running().size());
    clock.advance(MINUTE);
    assertThat(left).isCompletedWithValue(0);
    assertThat(server.instances).hasSize(2);
  }

  private FakeServer.Instance startWithSpare() {
    start();
    awaitSpare();
    assertThat(server.instances).hasSize(2);
    return server.current();
  }

  private void awaitSpare() {
    clock.advance(Spare.DELAY_MILLIS + 50);
  }

  private List<FakeServer.Instance> running() {
    return server.instances.stream().filter(instance -> !instance.gone).toList();
  }
}
