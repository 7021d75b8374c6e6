package io.mcpvisor.internal.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.concurrent.FakeClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BoundedStoreTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private final FakeClock clock = new FakeClock();
  private final BoundedStore store = new BoundedStore(1 << 20);
  private final List<String> evicted = new ArrayList<>();
  private final BoundedStore.Section<String, String> tasks =
      store.newSection(clock, Runnable::run, evicted::add);
  private final BoundedStore.Section<String, String> events =
      store.newSection(clock, Runnable::run, evicted::add);

  @Test
  void sectionsShareTheCapacityAndDeliveredValuesGoBeforeTheLargest() {
    events.add("a", "delivered", HOUR).markDelivered();
    tasks.add("a", "small", HOUR);
    tasks.add("b", "large", HOUR).addBytes(600 << 10);
    events.add("b", "medium", HOUR).addBytes(500 << 10);
    assertThat(evicted).containsExactly("delivered", "large");
    assertThat(tasks.values()).containsExactly("small");
    assertThat(events.values()).containsExactly("medium");
  }

  @Test
  void aValueThatCanNeverFitEvictsNoOther() {
    events.add("a", "delivered", HOUR).markDelivered();
    tasks.add("a", "huge", HOUR).addBytes(2 << 20);
    assertThat(evicted).containsExactly("huge");
  }

  @Test
  void emptyValuesAreBoundedInNumberAndInTime() {
    IntStream.range(0, 1000).forEach(i -> tasks.add("" + i, "", HOUR));
    assertThat(tasks.values()).hasSize(256);
    clock.advance(HOUR.toMillis());
    assertThat(evicted).hasSize(1000);
    assertThat(store.used()).isZero();
  }

  @Test
  void aRemovedValueLeavesNothingBehind() {
    var kept = tasks.add("a", "gone", HOUR);
    kept.remove();
    kept.addBytes(100);
    kept.keepFor(HOUR);
    assertThat(store.used() + clock.pendingTimers() + evicted.size()).isZero();
  }
}
