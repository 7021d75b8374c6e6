package io.mcpvisor.internal.buffer;

import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Limits the memory that buffered messages take in one direction. Thread-safe.
 *
 * <p>A large message may fill the budget up to its <i>capacity</i>. A small message may also use
 * the <i>reserve</i>, which is as large again. One large message at a time may <i>overdraw</i> the
 * capacity by its own size.
 */
public final class ByteBudget {
  /** How long a sender is held back before its message is refused. */
  public static final Duration TIMEOUT = Duration.ofSeconds(8);

  private static final int SMALL_MESSAGE = 64 << 10;
  private static final int USUAL_LIST = 1 << 20;

  /** The memory that a queued task takes, not counting its message. */
  private static final int QUEUED_BYTES = 512;

  private final long capacity;
  private final AtomicLong used = new AtomicLong();
  private final AtomicReference<@Nullable Object> overdrawer = new AtomicReference<>();

  public ByteBudget(long capacity) {
    this.capacity = capacity;
  }

  /**
   * Reserves {@code bytes} more for a message that will then have {@code total} bytes. Returns
   * false if there is no room. Small messages may use the reserve, so that large ones cannot starve
   * them.
   */
  public boolean tryTake(long bytes, long total) {
    return tryTakeWithin(bytes, total <= SMALL_MESSAGE ? 2 * capacity : capacity);
  }

  /**
   * Lets one message at a time exceed the capacity by its own size. Otherwise, several messages
   * that had each half arrived could all wait for one another.
   */
  boolean tryOverdraw(Object message, long bytes, long total) {
    overdrawer.compareAndSet(null, message);
    if (overdrawer.get() == message && tryTakeWithin(bytes, capacity + total)) {
      return true;
    }
    endOverdraft(message);
    return false;
  }

  void endOverdraft(Object message) {
    overdrawer.compareAndSet(message, null);
  }

  /**
   * Queues a task that holds a notification of this size, or drops it if a flood has filled the
   * budget.
   */
  public void offer(Executor executor, long size, Runnable task) {
    long bytes = size + QUEUED_BYTES;
    if (tryTakeWithin(bytes, capacity)) {
      executor.execute(
          () -> {
            try {
              task.run();
            } finally {
              release(bytes);
            }
          });
    }
  }

  /** Charges bytes that are already in memory, whether or not there is room. */
  public void take(long bytes) {
    used.addAndGet(bytes);
  }

  public void release(long bytes) {
    used.addAndGet(-bytes);
  }

  public long used() {
    return used.get();
  }

  /** Returns whether the capacity is used up, so that only small messages fit. */
  public boolean isFull() {
    return used.get() > capacity;
  }

  /** Returns whether the reserve for small messages is running out too. */
  public boolean isNearlyExhausted() {
    return used.get() > 2 * capacity - capacity / 4;
  }

  /**
   * Returns whether there is room for a list reply that mcpvisor builds. A list of usual size may
   * use the reserve, because clients do not retry a list request.
   */
  public boolean hasRoomForList(long bytes) {
    return bytes <= SMALL_MESSAGE || (bytes <= USUAL_LIST ? !isNearlyExhausted() : !isFull());
  }

  /** Says that a message did not fit, in words that follow a subject such as "its reply". */
  public String refusal() {
    return "found no room in the "
        + (capacity >> 20)
        + " MiB that buffered messages may take (an eighth of the Java heap, -Xmx)";
  }

  /** Like {@link #refusal()}, but names {@code maxMessageSize} if the message was too long. */
  public String refusal(boolean tooLong, Settings limits) {
    return tooLong ? "is larger than " + limits.describe(Setting.MAX_MESSAGE_SIZE) : refusal();
  }

  private boolean tryTakeWithin(long bytes, long limit) {
    if (used.addAndGet(bytes) <= limit) {
      return true;
    }
    release(bytes);
    return false;
  }
}
