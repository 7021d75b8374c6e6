package io.mcpvisor.internal.audit;

import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallRecord;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes the lines of the record. A line's <i>head</i> is known when the call is routed, and its
 * <i>tail</i> when it ends. This runs for each call, so it appends text and builds no {@link Json}.
 */
final class CallLines {
  static final String END = ",\"format\":" + StoredFile.FORMAT + "}";

  private static final int MAX_NAME_LENGTH = 200;
  private static final int MAX_ERROR_LENGTH = 500;
  private static final int MAX_CONTENT_SIZE = 8 << 10;
  private static final int MAX_INSPECTED_MEMBERS = 32;

  private static final Map<CallRecord.Ending, String> OUTCOMES =
      Stream.of(CallRecord.Ending.values())
          .collect(
              Collectors.toMap(
                  ending -> ending, ending -> ",\"outcome\":\"" + ending + "\",\"ms\":"));

  private final Settings settings;
  private final Clock clock;

  /** Tells this run's ids from those of earlier runs. */
  private final String run = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());

  private long count;
  private long second;
  private String secondText = "";

  CallLines(Settings settings, Clock clock) {
    this.settings = settings;
    this.clock = clock;
  }

  /** Not thread-safe. */
  String head(CallRecord call) {
    Instant at = clock.now().minusNanos(call.nanos());
    if (at.getEpochSecond() != second || secondText.isEmpty()) {
      second = at.getEpochSecond();
      secondText = "{\"at\":\"" + Instant.ofEpochSecond(second).toString().replace('Z', '.');
    }
    int millis = at.getNano() / 1_000_000;
    StringBuilder line =
        new StringBuilder(256)
            .append(secondText)
            .append(millis / 100)
            .append(millis / 10 % 10)
            .append(millis % 10);
    line.append("Z\",\"id\":\"").append(run).append('-').append(++count).append('"');
    appendName(line, ",\"client\":", call.principal().name());
    appendName(line, ",\"clientName\":", call.sender().name());
    appendName(line, ",\"folder\":", call.sender().folder());
    if (call.server().isEmpty()) {
      line.append(",\"server\":null");
    }
    appendName(line, ",\"server\":", call.server());
    appendName(line, ",\"tool\":", call.tool());
    if (call.tool().isEmpty()) {
      line.append(",\"tool\":\"\"");
    }
    return line.append(",\"argumentsSize\":").append(call.arguments().size()).toString();
  }

  static String shortTail(CallRecord call) {
    boolean waited =
        call.hasReached(Stage.WAITING)
            || call.hasReached(Stage.WAITING_FOR_RESTART)
            || call.hasReached(Stage.HELD);
    return OUTCOMES.get(call.ending())
        + call.nanos() / 1_000_000
        + (waited ? ",\"waited\":true" : "")
        + (call.hasReached(Stage.REPLAYED) ? ",\"replayed\":true" : "")
        + (call.hasReached(Stage.APPROVED) ? ",\"approved\":true" : "");
  }

  /**
   * Returns all that follows the short tail. {@code secrets} is asked only if there is something to
   * mask.
   */
  String rest(CallRecord call, Supplier<SecretMasker> secrets) {
    StringBuilder line =
        new StringBuilder(64).append(",\"resultSize\":").append(call.result().size());
    String error = call.error();
    Json arguments = ifSmall(call.arguments());
    Json result = settings.get(Setting.AUDIT_RESULTS) ? ifSmall(call.result()) : Json.MISSING;
    boolean keepsArguments = settings.get(Setting.AUDIT_ARGUMENTS) && !arguments.isMissing();
    if (!error.isEmpty() || keepsArguments || !result.isMissing()) {
      // An error may repeat a password from the arguments, or name one itself.
      String start = Text.shorten(error, 4 * MAX_ERROR_LENGTH);
      SecretMasker masker =
          secrets
              .get()
              .plus(
                  Json.object("a", smallParts(call.arguments()))
                      .with("r", result)
                      .with("e", start));
      line.append(
              error.isEmpty() ? "" : ",\"error\":" + Json.of(masker.clean(start, MAX_ERROR_LENGTH)))
          .append(keepsArguments ? ",\"arguments\":" + masker.mask(arguments) : "")
          .append(result.isMissing() ? "" : ",\"result\":" + masker.mask(result));
    }
    return line.append(END).toString();
  }

  /** Large arguments are mostly one large member, beside which a password may stand. */
  private static Json smallParts(Json arguments) {
    if (arguments.size() <= MAX_CONTENT_SIZE) {
      return arguments;
    }
    return Json.of(
        arguments.fields().entrySet().stream()
            .limit(MAX_INSPECTED_MEMBERS)
            .map(member -> Json.object(member.getKey(), ifSmall(member.getValue())))
            .toList());
  }

  private static Json ifSmall(Json content) {
    return content.size() <= MAX_CONTENT_SIZE ? content : Json.MISSING;
  }

  private static void appendName(StringBuilder line, String key, String name) {
    boolean isPlain = name.length() <= MAX_NAME_LENGTH;
    for (int i = 0; isPlain && i < name.length(); i++) {
      char c = name.charAt(i);
      isPlain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    }
    if (!isPlain) {
      line.append(key).append(Json.of(Text.shorten(name, MAX_NAME_LENGTH)));
    } else if (!name.isEmpty()) {
      line.append(key).append('"').append(name).append('"');
    }
  }
}
