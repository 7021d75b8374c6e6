package io.mcpvisor.internal.wire;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** The memory that all buffered messages may take together. Thread-safe. */
public final class ByteBudget {
  /** How long a sender is held back before its message is refused. */
  public static final Duration PATIENCE = Duration.ofSeconds(8);

  private static final int SMALL_MESSAGE = 64 << 10;

  private final long capacity;
  private final AtomicLong used = new AtomicLong();

  public ByteBudget(long capacity) {
    this.capacity = capacity;
  }

  /** A quarter of the heap: joining a message's pieces takes its size again, for a moment. */
  public static ByteBudget belowHeap() {
    return new ByteBudget(Runtime.getRuntime().maxMemory() / 4);
  }

  /**
   * Takes room for more of a message that then has {@code total} bytes. Small messages have a
   * reserve of their own, so that large ones cannot starve them.
   */
  public boolean tryTake(long bytes, long total) {
    long limit = total <= SMALL_MESSAGE ? capacity + capacity / 4 : capacity;
    if (used.addAndGet(bytes) <= limit) {
      return true;
    }
    release(bytes);
    return false;
  }

  /** Accounts for bytes that are in memory already. */
  public void take(long bytes) {
    used.addAndGet(bytes);
  }

  public void release(long bytes) {
    used.addAndGet(-bytes);
  }

  public long used() {
    return used.get();
  }

  /** Why a message was refused, in words that follow its subject. */
  public String refusal() {
    return "does not fit in the "
        + (capacity >> 20)
        + " MiB that buffered messages may take in all (a quarter of the Java heap, -Xmx)";
  }
}
