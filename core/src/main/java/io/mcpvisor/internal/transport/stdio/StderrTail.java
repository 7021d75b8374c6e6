package io.mcpvisor.internal.transport.stdio;

import io.mcpvisor.internal.buffer.LineReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.os.ProcessOutputDecoder;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;

/**
 * Keeps the end of a process's stderr, masked and printable, and describes its exit. Thread-safe.
 */
final class StderrTail {
  private static final int LONGEST_LINE = 2000;

  /** The signals whose numbers Linux and macOS agree on. */
  private static final Map<Integer, String> SIGNALS =
      Map.of(
          1, "SIGHUP", 2, "SIGINT", 3, "SIGQUIT", 4, "SIGILL", 5, "SIGTRAP", 6, "SIGABRT", 9,
          "SIGKILL", 11, "SIGSEGV", 13, "SIGPIPE", 15, "SIGTERM");

  private volatile SecretMasker secrets;
  private final int maxChars;
  private final Deque<String> lines = new ArrayDeque<>();
  private int chars;

  StderrTail(SecretMasker secrets, int maxChars) {
    this.secrets = secrets;
    this.maxChars = maxChars;
  }

  /** Stores a line of stderr, and returns it masked and printable. */
  String add(LineReader.Line line) {
    String text =
        clean(
            line instanceof LineReader.Whole whole
                ? ProcessOutputDecoder.decode(whole.bytes())
                : ((LineReader.Dropped) line).head());
    if (!text.isEmpty()) {
      keep(Text.shorten(text, Math.max(maxChars, 4)));
    }
    return text;
  }

  /** Masks one more value from now on. */
  synchronized void mask(String secret) {
    secrets = secrets.plus(Json.object("secret", secret));
  }

  String clean(String text) {
    return secrets.clean(text, LONGEST_LINE);
  }

  synchronized void clearIfItMentions(String text) {
    if (tail().contains(text)) {
      lines.clear();
      chars = 0;
    }
  }

  synchronized String tail() {
    return String.join("\n", lines);
  }

  /**
   * Describes an exit. Like a shell, the JDK reports death by a signal as 128 plus the signal's
   * number.
   */
  FailureCause exit(int code) {
    String signal = Platform.isWindows() ? null : SIGNALS.get(code - 128);
    // Windows' crash codes are known in hex.
    String summary =
        signal == null
            ? "it exited with code " + (code < 0 ? String.format("0x%08X", code) : code)
            : "it was killed by " + signal + " (exit code " + code + ")";
    return new FailureCause(summary, code, signal, tail());
  }

  private synchronized void keep(String line) {
    lines.add(line);
    chars += line.length();
    while (chars > maxChars) {
      chars -= lines.remove().length();
    }
  }
}
