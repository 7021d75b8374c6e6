package io.mcpvisor.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncLineQueueTest {
  private final List<String> file = new CopyOnWriteArrayList<>();
  private final Semaphore offered = new Semaphore(0);
  private final AsyncLineQueue queue =
      new AsyncLineQueue("test", this::write, n -> "dropped " + n, 0);
  private volatile int capacity;

  private int write(List<String> lines) {
    int fit = Math.min(lines.size(), capacity - file.size());
    file.addAll(lines.subList(0, fit));
    offered.release((int) lines.stream().filter(line -> !line.startsWith("dropped")).count());
    return fit;
  }

  private void add(String... lines) {
    List.of(lines).forEach(queue::add);
    offered.acquireUninterruptibly(lines.length);
  }

  @Test
  void theCountOfLostLinesStandsInTheirPlace() {
    capacity = 1;
    add("a", "b", "c");
    add("d");
    capacity = 10;
    add("e");
    queue.close();
    assertThat(file).containsExactly("a", "dropped 3", "e");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 10})
  void theCountIsWrittenEvenIfNoLineFollows(int room) {
    add("a", "b");
    capacity = room;
    queue.close();
    assertThat(file).containsExactly("dropped 2");
  }
}
