package io.mcpvisor.internal.buffer;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds everything that outlives a request: suspended calls, tasks, and the events that a client
 * may ask for again. Nobody may ever come for such a value, so the store bounds their bytes, their
 * number and their time. Thread-safe.
 *
 * <p>Each user has a {@link Section}, and all sections share one capacity. Past it, values are
 * <i>evicted</i>: first those that their client has probably received, and last those whose call
 * still runs. Among equals the largest goes first, so that a few huge replies cannot displace all
 * others.
 */
public final class BoundedStore {
  /** The memory of a value, apart from its messages. With it, the capacity bounds their number. */
  private static final int OVERHEAD_BYTES = 4096;

  /** The order of eviction. */
  private enum Rank {
    DELIVERED,
    WAITING,
    RUNNING
  }

  /** One value's share of the capacity. */
  private record Share(Rank rank, long bytes, long order, Runnable evict) {}

  private final long capacity;

  /** The next to be evicted comes first. */
  @GuardedBy("this")
  private final NavigableSet<Share> shares =
      new TreeSet<>(
          Comparator.comparing(Share::rank)
              .thenComparingLong(share -> -share.bytes)
              .thenComparingLong(Share::order));

  @GuardedBy("this")
  private long used;

  private final AtomicLong nextOrder = new AtomicLong();

  public BoundedStore(long capacity) {
    this.capacity = capacity;
  }

  public synchronized long used() {
    return used;
  }

  /**
   * Returns a new section. Use it only on {@code executor}, which must run the clock's timers too.
   *
   * @param onEviction gets each value that is removed for lack of room, or because its time is up
   */
  public <K, V> Section<K, V> newSection(Clock clock, Executor executor, Consumer<V> onEviction) {
    return new Section<>(clock, executor, onEviction);
  }

  /** Replaces a share, and returns those that must go to make room for the new one. */
  private synchronized List<Share> replace(@Nullable Share old, @Nullable Share next) {
    if (old != null && shares.remove(old)) {
      used -= old.bytes;
    }
    if (next == null) {
      return List.of();
    } else if (next.bytes > capacity) {
      return List.of(next);
    }
    shares.add(next);
    used += next.bytes;
    List<Share> evicted = new ArrayList<>(0);
    while (used > capacity) {
      Share first = requireNonNull(shares.pollFirst());
      used -= first.bytes;
      evicted.add(first);
    }
    return evicted;
  }

  /** The values of one user of the store, by key, in the order in which they were added. */
  public final class Section<K, V> {
    private final Clock clock;
    private final Executor executor;
    private final Consumer<V> onEviction;
    private final Map<K, Kept> values = new LinkedHashMap<>();

    private Section(Clock clock, Executor executor, Consumer<V> onEviction) {
      this.clock = clock;
      this.executor = executor;
      this.onEviction = onEviction;
    }

    /** Adds a value that holds no messages yet. The key must not be in use. */
    public Kept add(K key, V value, Duration time) {
      Kept kept = new Kept(key, value);
      values.put(key, kept);
      kept.keepFor(time);
      kept.addBytes(OVERHEAD_BYTES);
      return kept;
    }

    public @Nullable V get(K key) {
      Kept kept = values.get(key);
      return kept == null ? null : kept.value;
    }

    public Stream<V> values() {
      return values.values().stream().map(kept -> kept.value);
    }

    /** A value in the section. Its methods do nothing once it has been removed or evicted. */
    public final class Kept {
      private final K key;
      private final V value;
      private final long order = nextOrder.getAndIncrement();
      private final ResettableTimer expiry = new ResettableTimer(clock, Runnable::run, this::evict);
      private @Nullable Share share;
      private long bytes;
      private Rank rank = Rank.WAITING;

      private Kept(K key, V value) {
        this.key = key;
        this.value = value;
      }

      public boolean isKept() {
        return values.get(key) == this;
      }

      /** Counts more bytes, or fewer if the number is negative. */
      public void addBytes(long more) {
        bytes += more;
        updateShare();
      }

      /** Notes that the client has probably received the value, so that it may be evicted first. */
      public void markDelivered() {
        rank = Rank.DELIVERED;
        updateShare();
      }

      /** Notes that evicting the value would cancel a call, until {@link #markWaiting}. */
      public void markRunning() {
        rank = Rank.RUNNING;
        updateShare();
      }

      public void markWaiting() {
        rank = Rank.WAITING;
        updateShare();
      }

      /** Sets the time until the value is evicted, counted from now. */
      public void keepFor(Duration time) {
        if (isKept()) {
          expiry.scheduleIn(time);
        }
      }

      /** Removes the value, and returns whether it was still there. */
      public boolean remove() {
        expiry.clear();
        replace(share, null);
        return values.remove(key, this);
      }

      private void updateShare() {
        if (isKept()) {
          Share old = share;
          share = new Share(rank, bytes, order, () -> executor.execute(this::evict));
          replace(old, share).forEach(evicted -> evicted.evict.run());
        }
      }

      private void evict() {
        if (remove()) {
          onEviction.accept(value);
        }
      }
    }
  }
}
