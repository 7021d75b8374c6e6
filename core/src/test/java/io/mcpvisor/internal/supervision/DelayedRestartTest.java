package io.mcpvisor.internal.supervision;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.settings.Setting;
import org.junit.jupiter.api.Test;

class DelayedRestartTest extends SupervisorTestBase {
  @Test
  void aRunningCallFinishesAndANewOneWaitsForTheNextProcess() {
    start();
    RecordedCall running = call("write");
    supervisor.restartWhenQuiet("a secret of it has changed");
    call("write");
    FakeServer.Instance first = server.current();
    first.answer(first.lastCall());
    settle();
    assertThat(running.answer().reply().isError()).isFalse();
    assertThat(server.instances)
        .hasSize(2)
        .allMatch(each -> each.received("tools/call").size() == 1);
    clock.advance(MINUTE);
    assertThat(server.instances).hasSize(2);
  }

  @Test
  void aCallThatGoesOnIsEndedWithTheCause() {
    start();
    RecordedCall running = call("write");
    supervisor.restartWhenQuiet("a secret of it has changed");
    clock.advance(20_000);
    settle();
    assertThat(running.failure().cause().summary()).contains("secret");
    assertThat(state()).isEqualTo(ServerState.READY);
  }

  @Test
  void theEndOfAReplacementsHoldSendsNoCallToTheOldProcess() {
    set(Setting.MAX_MEMORY, 100L << 20);
    start();
    FakeServer.Instance old = server.current();
    call("write");
    old.events.onMemorySample(1L << 30);
    supervisor.restartWhenQuiet("a secret of it has changed");
    call(bob, "write");
    clock.advance(20 * SECOND);
    settle();
    assertThat(server.instances)
        .hasSize(2)
        .allMatch(each -> each.received("tools/call").size() == 1);
  }
}
