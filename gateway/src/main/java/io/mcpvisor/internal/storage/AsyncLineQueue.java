package io.mcpvisor.internal.storage;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Passes lines to a writer that may block, on its own thread. It drops the lines that the queue has
 * no room for and those that the writer cannot write, and later writes how many. Thread-safe.
 */
public final class AsyncLineQueue implements AutoCloseable {
  /** Where the lines go. */
  @FunctionalInterface
  interface LineWriter {
    /** Writes lines in order until one fails, and returns how many it has written. */
    int write(List<String> lines);
  }

  private record Batch(List<String> lines, long droppedAfter, boolean isLast) {}

  private static final int MAX_CHARS = 4 << 20;
  private static final long RETRY_MILLIS = 1000;

  private final Thread thread;
  private final LineWriter writer;
  private final long restMillis;
  private final AtomicLong finished = new AtomicLong();
  private final LongFunction<String> droppedNotice;

  @GuardedBy("this")
  private List<String> lines = new ArrayList<>();

  @GuardedBy("this")
  private int chars;

  @GuardedBy("this")
  private long dropped;

  @GuardedBy("this")
  private boolean started;

  @GuardedBy("this")
  private boolean closed;

  public AsyncLineQueue(String name, Consumer<List<String>> writer) {
    this(
        name,
        lines -> {
          writer.accept(lines);
          return lines.size();
        },
        count -> "(" + count + " lines came faster than they could be written)",
        0);
  }

  /**
   * Creates a queue. {@code droppedNotice} makes the line that reports a number of dropped lines.
   * The thread rests for {@code restMillis} after each write, so that a busy queue is written in
   * batches.
   */
  AsyncLineQueue(
      String name, LineWriter writer, LongFunction<String> droppedNotice, long restMillis) {
    this.restMillis = restMillis;
    this.writer = writer;
    this.droppedNotice = droppedNotice;
    this.thread = DaemonThreads.createDeferrable(name, DaemonThreads.vital(this::writeUntilClosed));
  }

  public synchronized void add(String line) {
    if (!started) {
      started = true;
      thread.start();
    }
    if (chars >= MAX_CHARS) {
      dropped++;
    } else {
      lines.add(line);
      chars += line.length();
      notifyAll();
    }
  }

  /** Returns how many of the lines that were added have been written or dropped. */
  public long finished() {
    return finished.get();
  }

  /** Waits up to a second for the queued lines to be written. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
    }
    try {
      thread.join(1000);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void writeUntilClosed() {
    long unreported = 0;
    Batch batch;
    do {
      batch = take(unreported > 0);
      long count = batch.lines.size() + batch.droppedAfter;
      unreported = write(batch.lines, unreported) + batch.droppedAfter;
      if (batch.droppedAfter > 0) {
        unreported = write(new ArrayList<>(), unreported);
      }
      finished.addAndGet(count);
      DaemonThreads.pause(batch.isLast ? 0 : restMillis);
    } while (!batch.isLast);
  }

  /** Writes the count of earlier losses, then the lines. Returns the count that is still owed. */
  private long write(List<String> batch, long unreported) {
    int count = batch.size();
    if (unreported > 0) {
      batch.add(0, droppedNotice.apply(unreported));
    }
    int written = batch.isEmpty() ? 0 : writer.write(batch);
    return written == 0 ? unreported + count : batch.size() - written;
  }

  /** Waits for lines. While a count is owed it waits only briefly, so that it is tried again. */
  private synchronized Batch take(boolean owesCount) {
    try {
      while (lines.isEmpty() && !closed) {
        wait(owesCount ? RETRY_MILLIS : 0);
        if (owesCount) {
          break;
        }
      }
    } catch (InterruptedException e) {
      closed = true;
    }
    Batch batch = new Batch(lines, dropped, closed && lines.isEmpty());
    lines = new ArrayList<>();
    chars = 0;
    dropped = 0;
    return batch;
  }
}
