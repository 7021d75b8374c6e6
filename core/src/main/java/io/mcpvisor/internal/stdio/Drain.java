package io.mcpvisor.internal.stdio;

import io.mcpvisor.internal.time.Daemons;
import io.mcpvisor.internal.wire.LineReader;
import java.io.IOException;
import java.util.function.Consumer;

/** A thread that reads one of a process's pipes to its end. */
final class Drain {
  /** Enough for a reader to wake and take what is in its pipe. */
  private static final long SETTLE_MILLIS = 60;

  /** Enough for it to parse the largest reply. */
  private static final long BUSY_MILLIS = 2000;

  private final LineReader lines;
  private final Thread thread;

  Drain(String name, LineReader lines, Consumer<LineReader.Line> onLine, Runnable onEnd) {
    this.lines = lines;
    this.thread =
        Daemons.start(
            name,
            () -> {
              try (lines) {
                for (LineReader.Line line; (line = lines.next()) != null; ) {
                  onLine.accept(line);
                }
              } catch (IOException e) {
                // The JDK closes the pipe under us when the process exits.
              } finally {
                onEnd.run();
              }
            });
  }

  /** Waits until all that a dead process wrote is dealt with, though others may hold its pipes. */
  static void await(Drain... drains) {
    long start = System.nanoTime();
    for (Drain drain : drains) {
      while (drain.thread.isAlive()) {
        long waited = (System.nanoTime() - start) / 1_000_000;
        if (waited >= (drain.lines.isAwaitingInput() ? SETTLE_MILLIS : BUSY_MILLIS)) {
          break;
        }
        Daemons.pause(1);
      }
    }
  }
}
