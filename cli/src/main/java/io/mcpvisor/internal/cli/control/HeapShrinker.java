package io.mcpvisor.internal.cli.control;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * Keeps the heap near the size of the live objects. The serial collector shrinks it only in a full
 * collection.
 */
public final class HeapShrinker {
  private static final long BUSY_MILLIS = 250;
  private static final long IDLE_MILLIS = 15_000;
  private static final long SHORTEST_PAUSE_SECONDS = 15;
  private static final long LONGEST_PAUSE_SECONDS = 600;

  private HeapShrinker() {}

  /**
   * Collects whenever the heap has grown by half. Java 17 does that by itself. Java 25 first fills
   * the heap with garbage, up to its maximum of 1 GiB.
   */
  public static void limitGrowth() {
    if (Runtime.version().feature() > 17) {
      DaemonThreads.startDeferrable("collector", HeapShrinker::collectOnGrowth);
    }
  }

  /**
   * Blocks until {@code stop}, and returns the memory of past load, since an idle gateway triggers
   * no collection. If the heap stays large it is in use, so the next attempt comes later.
   */
  static void returnMemoryUntil(CompletableFuture<?> stop) throws InterruptedException {
    Runtime runtime = Runtime.getRuntime();
    long large = runtime.totalMemory() * 3 / 2;
    CountDownLatch stopped = new CountDownLatch(1);
    stop.thenRun(stopped::countDown);
    long pause = SHORTEST_PAUSE_SECONDS;
    while (!stopped.await(pause, SECONDS)) {
      long before = runtime.totalMemory();
      if (before > large) {
        System.gc();
      }
      boolean freedLittle = before > large && runtime.totalMemory() > before * 9 / 10;
      pause = freedLittle ? Math.min(2 * pause, LONGEST_PAUSE_SECONDS) : SHORTEST_PAUSE_SECONDS;
    }
  }

  private static void collectOnGrowth() {
    Runtime runtime = Runtime.getRuntime();
    long usual = runtime.totalMemory();
    for (boolean isBusy = true; ; ) {
      isBusy = awaitCollection(isBusy ? BUSY_MILLIS : IDLE_MILLIS);
      usual = Math.min(usual, runtime.totalMemory());
      if (runtime.totalMemory() > usual * 3 / 2) {
        System.gc();
        usual = runtime.totalMemory();
        isBusy = true;
      }
    }
  }

  /** The wait has a limit, because a young collection may move the reference and not clear it. */
  private static boolean awaitCollection(long millis) {
    ReferenceQueue<Object> cleared = new ReferenceQueue<>();
    Reference<Object> garbage = new WeakReference<>(new Object(), cleared);
    try {
      return cleared.remove(millis) != null;
    } catch (InterruptedException e) {
      throw new IllegalStateException("Nothing interrupts this thread.", e);
    } finally {
      Reference.reachabilityFence(garbage);
    }
  }
}
