package io.mcpvisor.internal.stdio;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Tells how much of a process's stdin it has left unread.
 *
 * <p>A killed process takes some milliseconds to go, and behind {@code npx} the pipe stays open
 * longer still. A call written then would have an unknown outcome, though it never left the pipe.
 * The JDK hides its own end of the pipe, but Linux lets us open a second one and ask that.
 */
final class PipeGauge {
  private final FileOutputStream writeEnd;

  private PipeGauge(FileOutputStream writeEnd) {
    this.writeEnd = writeEnd;
  }

  /** Null without {@code /proc}, or if the process has already given up the pipe that we made. */
  static @Nullable PipeGauge onStdinOf(Process process) {
    Path stdin = Path.of("/proc", Long.toString(process.pid()), "fd", "0");
    String pipe = target(stdin);
    if (!pipe.startsWith("pipe:") || !isOpenHere(pipe)) {
      return null;
    }
    try {
      PipeGauge gauge = new PipeGauge(new FileOutputStream(stdin.toFile(), true));
      if (target(stdin).equals(pipe)) {
        return gauge;
      }
      gauge.close();
    } catch (IOException e) {
      // The process has ended.
    }
    return null;
  }

  /** Zero if it cannot be told, which is the answer that never repeats a call. */
  int unread() {
    try {
      return new FileInputStream(writeEnd.getFD()).available();
    } catch (IOException e) {
      return 0;
    }
  }

  /** Until then the process cannot see the end of its input. */
  void close() {
    try {
      writeEnd.close();
    } catch (IOException e) {
      // Nothing was written, so nothing can be lost.
    }
  }

  private static boolean isOpenHere(String pipe) {
    String[] descriptors = requireNonNullElse(new File("/proc/self/fd").list(), new String[0]);
    return Arrays.stream(descriptors)
        .anyMatch(fd -> target(Path.of("/proc/self/fd", fd)).equals(pipe));
  }

  private static String target(Path link) {
    try {
      return Files.readSymbolicLink(link).toString();
    } catch (IOException | UnsupportedOperationException e) {
      return "";
    }
  }
}
