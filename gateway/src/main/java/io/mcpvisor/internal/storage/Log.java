package io.mcpvisor.internal.storage;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One log for the gateway and all its servers. A line has the time, the server's name in brackets
 * if it concerns a server, and the text. Text that a server printed follows a "|". No instance
 * method waits for the disk, except {@link #close}.
 */
public final class Log implements AutoCloseable {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private static final int MAX_EVENTS_SIZE = 1 << 20;

  /** Waking a thread for each line would cost more than the call that the line records. */
  private static final long REST_MILLIS = 20;

  private final Path mainFile;
  private final AsyncLineQueue file;
  private final AsyncLineQueue events;
  private final AsyncLineQueue audit;
  private final AsyncLineQueue console;
  private final Map<String, RateLimiter> limiters = new ConcurrentHashMap<>();
  private final Map<Path, String> problems = new ConcurrentHashMap<>();

  public Log(Home home, long maxFileSize, PrintStream terminal) {
    this.mainFile = home.log();
    LogFiles files = new LogFiles(mainFile, maxFileSize);
    // Each queue has its own thread, so that a blocked terminal does not hold up the files.
    this.console = new AsyncLineQueue("console", lines -> lines.forEach(terminal::println));
    this.file =
        new AsyncLineQueue(
            "log",
            lines -> append(files, mainFile, lines),
            count -> withTime("Warning: " + count + " lines were dropped from this log."),
            0);
    this.events = jsonLines("events", home.events(), Math.min(maxFileSize, MAX_EVENTS_SIZE));
    this.audit = jsonLines("audit", home.audit(), maxFileSize);
  }

  /** Appends the reason for a failed start to the log. Blocks. */
  public static void noteFailedStart(Home home, String why) {
    note(home, "Could not start: " + why);
  }

  /** Appends a line from a process that runs no gateway. Blocks. */
  public static void note(Home home, String text) {
    try (LogFiles files = new LogFiles(home.log(), Setting.MAX_LOG_SIZE.fallback())) {
      files.append(List.of(withTime(Text.printable(text))));
    } catch (IOException e) {
      // The caller prints the text on stderr too.
    }
  }

  /** Returns whether a line of the log concerns this server. */
  public static boolean isAbout(String line, String server) {
    return line.startsWith(tag(server), line.indexOf(' ') + 1);
  }

  /** Logs a message about the gateway, and prints it on the terminal. */
  public void say(String text) {
    toFileAndConsole(Text.printable(text));
  }

  public void warn(String text) {
    say("Warning: " + text);
  }

  /** Logs a message about a server, and prints it on the terminal. */
  public void about(String server, String text) {
    if (limiter("about " + server).admits(server, text)) {
      toFileAndConsole(tag(server) + Text.printable(text));
    }
  }

  /** Appends a change of state, an alert, a changed pin or an action to {@code events.jsonl}. */
  public void event(Json event) {
    events.add(versioned(event));
  }

  /** Returns the queue of {@code audit.jsonl}, the record of calls. */
  public AsyncLineQueue audit() {
    return audit;
  }

  public void printed(String server, String line) {
    if (limiter("by " + server).admits(server, line)) {
      file.add(withTime(tag(server) + "| " + line));
    }
  }

  /** Describes each file that cannot be written now. */
  public List<String> problems() {
    return List.copyOf(problems.values());
  }

  @Override
  public void close() {
    file.close();
    events.close();
    audit.close();
    console.close();
  }

  private AsyncLineQueue jsonLines(String name, Path path, long maxFileSize) {
    LogFiles files = new LogFiles(path, maxFileSize);
    return new AsyncLineQueue(
        name,
        lines -> append(files, path, lines),
        dropped -> versioned(Json.object("at", Instant.now()).with("dropped", dropped)),
        REST_MILLIS);
  }

  private static String versioned(Json line) {
    return line.with("format", StoredFile.FORMAT).toString();
  }

  private void toFileAndConsole(String text) {
    file.add(withTime(text));
    console.add(text);
  }

  private int append(LogFiles files, Path path, List<String> lines) {
    try {
      files.append(lines);
      if (problems.remove(path) != null) {
        report(path, path + " is being written again.");
      }
    } catch (IOException e) {
      String problem =
          "cannot write the log "
              + path
              + ": "
              + Text.reason(e)
              + ". The gateway goes on without it, and counts the lines that it drops.";
      if (problems.put(path, "The gateway " + problem) == null) {
        report(path, "Warning: " + problem);
      }
    }
    return files.linesAppended();
  }

  /** A log's own trouble goes only to the terminal, or each report could cause the next one. */
  private void report(Path about, String text) {
    if (about.equals(mainFile)) {
      console.add(text);
    } else {
      say(text);
    }
  }

  private RateLimiter limiter(String key) {
    return limiters.computeIfAbsent(key, unused -> new RateLimiter());
  }

  private static String tag(String server) {
    return "[" + Text.printable(server) + "] ";
  }

  private static String withTime(String text) {
    return TIME.format(Instant.now()) + " " + text;
  }

  /**
   * Limits one server's rate of text, so that it cannot push other servers' lines out of the log.
   */
  private final class RateLimiter {
    private static final long BURST_CHARS = 1 << 20;
    private static final long CHARS_PER_MILLI = 32;
    private static final int CHARS_OF_PREFIX = 40;

    @GuardedBy("this")
    private long left = BURST_CHARS;

    @GuardedBy("this")
    private long refilledAt = System.nanoTime() / 1_000_000;

    @GuardedBy("this")
    private boolean muted;

    synchronized boolean admits(String server, String line) {
      long now = System.nanoTime() / 1_000_000;
      left = Math.min(BURST_CHARS, left + (now - refilledAt) * CHARS_PER_MILLI);
      refilledAt = now;
      if (!muted && left <= 0) {
        file.add(
            withTime(
                tag(server)
                    + "the server floods the log, so its lines are dropped for about a second"));
      }
      muted = left <= (muted ? 1000 * CHARS_PER_MILLI : 0);
      left -= muted ? 0 : line.length() + CHARS_OF_PREFIX;
      return !muted;
    }
  }
}
