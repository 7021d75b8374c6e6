package io.mcpvisor.internal.vitals;

import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.http.NettyLog;
import io.mcpvisor.internal.os.DescriptorBudget;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Watches the gateway itself. It reports shortages, which the gateway survives. It ends the process
 * when a vital thread dies or stalls, because a service or a client restarts a dead gateway, but
 * not one that is alive and answers nothing. Thread-safe.
 */
public final class Vitals implements AutoCloseable {
  /** EX_SOFTWARE of sysexits.h. Any code but 0 makes systemd and launchd restart the service. */
  private static final int EXIT_CODE = 70;

  private static final String NO_THREADS =
      "Work is waiting, because " + DaemonThreads.SHORTAGE + ".";

  private final Log log;
  private final AsyncFileWriter fileWriter;
  private final RefusalLog refusals;
  private final List<StallDetector> detectors = new CopyOnWriteArrayList<>();
  private final AtomicBoolean preloaded = new AtomicBoolean();
  private final AtomicBoolean exiting = new AtomicBoolean();
  private volatile boolean closed;

  /** Takes over the process's uncaught failures, and starts to watch the clock's timers. */
  public Vitals(Log log, AsyncFileWriter fileWriter, Clock clock, BooleanSupplier handoverIsDue) {
    this.log = log;
    this.fileWriter = fileWriter;
    this.refusals = new RefusalLog(clock, log::warn);
    Thread.setDefaultUncaughtExceptionHandler(
        new FailureHandler(log::warn, this::exit, handoverIsDue));
    watch("the timer thread", task -> clock.schedule(0, task));
    DescriptorBudget.OF_PROCESS.onScarceStart(this::preloadIfScarce);
    preloadIfScarce();
    DaemonThreads.start("vitals", DaemonThreads.vital(this::checkUntilClosed));
  }

  /** Starts to watch the event loop, and to receive the failures that Netty catches there. */
  public void watchLoop(Executor loop) {
    NettyLog.sendTo(log::warn);
    watch("the event loop", loop);
  }

  /** Records that a connection or a request was refused at a limit. */
  public void refused(String cause) {
    refusals.refused(cause);
    preloadIfScarce();
  }

  /** Describes what the gateway is short of now, each in a sentence or two. */
  public List<String> shortages() {
    List<String> all = new ArrayList<>(log.problems());
    all.addAll(fileWriter.problems());
    all.addAll(refusals.current());
    if (DaemonThreads.areShort()) {
      all.add(NO_THREADS);
    }
    return all;
  }

  /** Stops watching. Call this before the watched threads are stopped. */
  @Override
  public void close() {
    closed = true;
    Thread.setDefaultUncaughtExceptionHandler(null);
  }

  private void watch(String name, Executor executor) {
    detectors.add(new StallDetector(name, executor, Vitals::cpuMillis));
  }

  private void checkUntilClosed() {
    boolean wereShort = false;
    while (!closed) {
      DaemonThreads.pause(StallDetector.CHECK_MILLIS);
      List<String> stalls = new ArrayList<>();
      for (StallDetector detector : detectors) {
        String stall = detector.check();
        if (stall != null) {
          stalls.add(stall);
        }
      }
      if (!stalls.isEmpty() && !closed) {
        exit(String.join(", and ", stalls));
      }
      boolean areShort = DaemonThreads.areShort();
      if (areShort && !wereShort) {
        log.warn(NO_THREADS);
      }
      wereShort = areShort;
    }
  }

  private void preloadIfScarce() {
    DescriptorBudget descriptors = DescriptorBudget.OF_PROCESS;
    if (descriptors.isScarce() && descriptors.hasSpare() && !preloaded.getAndSet(true)) {
      DaemonThreads.startDeferrable("preload", () -> preloaded.set(JdkPreloader.load(descriptors)));
    }
  }

  /**
   * Halts, because an orderly stop needs the threads that have failed. The watchdog then ends the
   * servers, as it does when the gateway is killed.
   */
  private void exit(String cause) {
    if (exiting.getAndSet(true)) {
      return;
    }
    try {
      log.say("The gateway exits, so that its service or the next client restarts it: " + cause);
      log.close();
    } finally {
      Runtime.getRuntime().halt(EXIT_CODE);
    }
  }

  private static long cpuMillis() {
    try {
      return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toMillis();
    } catch (RuntimeException e) {
      return 0; // macOS can refuse to tell. A thread in an endless loop is then noticed later.
    }
  }
}
