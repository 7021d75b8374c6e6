package io.mcpvisor.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.storage.LogFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Selects calls from the record. A null field selects any.
 *
 * @param client the name of a token, or the name that a client gives itself
 * @param tool a part of the tool's name
 * @param failed whether to leave out the calls that went well
 * @param since selects the calls that ended at this time or later
 */
public record CallQuery(
    @Nullable String server,
    @Nullable String tool,
    @Nullable String client,
    boolean failed,
    Duration slow,
    @Nullable Instant since) {
  /**
   * The lines are in the order in which their calls ended, but for a step of the clock or a
   * recovery after a kill.
   */
  private static final int OLDER_LINES_TO_STOP = 4096;

  private static final Set<String> NOT_FAILED = Set.of("ok", "running", "held");

  /** Returns {@link Json#MISSING} for a line that a crash has cut short. */
  public static Json parse(String line) {
    try {
      return Json.parse(line.getBytes(UTF_8), Integer.MAX_VALUE);
    } catch (JsonException e) {
      return Json.MISSING;
    }
  }

  /** Returns when a call began, or the start of 1970 if its line does not say. */
  public static Instant startOf(Json call) {
    try {
      return Instant.parse(call.get("at").text());
    } catch (DateTimeParseException e) {
      return Instant.EPOCH;
    }
  }

  /**
   * Returns when the record begins if older calls may have been dropped, or else the start of 1970.
   * Blocks.
   */
  public static Instant startIfRotated(Path record) throws IOException {
    List<Path> files = LogFiles.all(record);
    try (BufferedReader oldest =
        new BufferedReader(
            new InputStreamReader(Files.newInputStream(files.get(files.size() - 1)), UTF_8))) {
      return startOf(parse(String.valueOf(oldest.readLine())));
    } catch (NoSuchFileException e) {
      return Instant.EPOCH;
    }
  }

  public static boolean hasFailed(Json call) {
    return !NOT_FAILED.contains(call.get("outcome").text());
  }

  public boolean matches(Json call) {
    return isOfKind(call) && !isTooOld(call);
  }

  /**
   * Passes the matching calls to the visitor, newest first, until it returns false. Blocks.
   *
   * @return how many calls the part that was read reports as dropped
   */
  public long read(Path record, Predicate<Json> visitor) throws IOException {
    String ofServer = server == null ? "" : "\"server\":" + Json.of(server);
    String ofTool = tool == null ? "" : Json.of(tool).toString().replaceAll("^\"|\"$", "");
    long[] dropped = {0};
    int[] older = {0};
    int[] skipped = {0};
    LogFiles.readBackwards(
        record,
        line -> {
          // Most lines can be told from their text. Some are parsed nevertheless, to see when to
          // stop.
          boolean cannotMatch =
              (failed && line.startsWith("\"ok\"", line.indexOf("\"outcome\":") + 10))
                  || !line.contains(ofServer)
                  || !line.contains(ofTool);
          if (cannotMatch && (since == null || ++skipped[0] < 64) && line.length() > 80) {
            return true;
          }
          Json call = parse(line);
          boolean isOld = isTooOld(call);
          older[0] = isOld ? older[0] + skipped[0] + 1 : 0;
          skipped[0] = 0;
          dropped[0] += isOld ? 0 : call.get("dropped").asLong(0);
          return isOld ? older[0] < OLDER_LINES_TO_STOP : !isOfKind(call) || visitor.test(call);
        });
    return dropped[0];
  }

  private boolean isOfKind(Json call) {
    return call.has("outcome")
        && (server == null || server.equals(call.get("server").text()))
        && (tool == null || call.get("tool").text().contains(tool))
        && (client == null
            || client.equals(call.get("client").text())
            || client.equalsIgnoreCase(call.get("clientName").text()))
        && (!failed || hasFailed(call))
        && call.get("ms").asLong(0) >= slow.toMillis();
  }

  private boolean isTooOld(Json call) {
    return since != null && startOf(call).plusMillis(call.get("ms").asLong(0)).isBefore(since);
  }
}
