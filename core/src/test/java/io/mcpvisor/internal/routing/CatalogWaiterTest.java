package io.mcpvisor.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Setting;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogWaiterTest {
  private final FakeClock clock = new FakeClock();
  private final long begunAt = clock.millis();
  private final CatalogWaiter waiter = new CatalogWaiter(clock, Runnable::run);
  private final FakeUpstream server = new FakeUpstream("slow", "echo");
  private final Catalog listed = server.catalog;
  private final Status ready = server.status;
  private Long waited;

  @BeforeEach
  void beginFirstStart() {
    server.catalog = Catalog.UNKNOWN;
    server.status =
        new Status("slow", ServerState.STARTING, Instant.EPOCH, 1L, 0, null, true, null);
  }

  private void list() {
    waiter.awaitList(List.of(server), ListKind.TOOLS, () -> waited = clock.millis() - begunAt);
  }

  private void call() {
    waiter.awaitName(List.of(server), ListKind.TOOLS, () -> waited = clock.millis() - begunAt);
  }

  private void becomeReadyAfter(long millis) {
    clock.advance(millis);
    server.catalog = listed;
    server.status = ready;
    waiter.recheck();
  }

  @Test
  void aListWaitsFiveSecondsForASilentServer() {
    list();
    clock.advance(60_000);
    assertThat(waited).isEqualTo(5000);
  }

  @Test
  void aListWaitsForAServerThatIsBusyStartingAndThenForItsHandshake() {
    server.busyStarting = true;
    list();
    clock.advance(12_000);
    server.busyStarting = false;
    becomeReadyAfter(1000);
    assertThat(waited).isEqualTo(13_000);
  }

  @Test
  void aServerThatStaysBusyDelaysListsOnceAndForALimitedTime() {
    server.busyStarting = true;
    list();
    clock.advance(60_000);
    assertThat(waited).isEqualTo(20_000);
    list();
    assertThat(waited).isEqualTo(60_000);
  }

  @Test
  void aListTimeoutThatTheUserHasSetIsNotExtended() {
    server.settings = server.settings.with(Setting.LIST_TIMEOUT, Duration.ofSeconds(1));
    server.busyStarting = true;
    list();
    clock.advance(60_000);
    assertThat(waited).isEqualTo(1000);
  }

  @Test
  void aCallWaitsForAFirstStart() {
    call();
    becomeReadyAfter(20_000);
    assertThat(waited).isEqualTo(20_000);
  }

  @Test
  void aCallWaitsNoLongerThanWaitTimeout() {
    call();
    clock.advance(60_000);
    assertThat(waited).isEqualTo(45_000);
  }

  @ParameterizedTest
  @CsvSource({"true,true,20000", "true,false,5000", "false,true,5000"})
  void aViewOfOneServerWaitsLongerOnceThatHasAnsweredItsHandshake(
      boolean isAlone, boolean hasAnswered, long expected) {
    Runnable note = () -> waited = clock.millis() - begunAt;
    if (isAlone) {
      waiter.awaitList(new SingleServerView("slow", () -> server), ListKind.TOOLS, note);
    } else {
      list();
    }
    clock.advance(4000);
    server.answeredHandshake = hasAnswered;
    clock.advance(60_000);
    assertThat(waited).isEqualTo(expected);
  }

  @Test
  void aServerThatHasBeenIdleIsWaitedForAgain() {
    Status starting = server.status;
    list();
    clock.advance(60_000);
    server.status = new Status("slow", ServerState.IDLE, Instant.EPOCH, null, 0, null, true, null);
    list();
    server.status = starting;
    becomeReadyAfter(3000);
    assertThat(waited).isEqualTo(63_000);
  }
}
