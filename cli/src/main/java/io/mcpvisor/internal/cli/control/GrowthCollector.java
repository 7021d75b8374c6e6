package io.mcpvisor.internal.cli.control;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * Runs a full collection whenever the heap has grown by half. Java 17's serial collector does that
 * by itself. Java 25's first fills the heap with garbage, up to its maximum of 1 GiB.
 */
public final class GrowthCollector {
  private static final long BUSY_MILLIS = 250;
  private static final long IDLE_MILLIS = 15_000;

  private GrowthCollector() {}

  public static void startIfNeeded() {
    if (Runtime.version().feature() > 17) {
      DaemonThreads.startDeferrable("collector", GrowthCollector::run);
    }
  }

  private static void run() {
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
