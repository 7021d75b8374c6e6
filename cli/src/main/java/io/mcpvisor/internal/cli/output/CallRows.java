package io.mcpvisor.internal.cli.output;

import io.mcpvisor.internal.audit.CallQuery;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.time.Duration;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Formats calls for a table. */
public final class CallRows {
  public static final List<String> HEAD =
      List.of("TIME", "CLIENT", "SERVER", "TOOL", "OUTCOME", "TOOK", "DETAIL");

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  private CallRows() {}

  public static List<String> of(Json call) {
    Stream<String> marks =
        Stream.of("approved", "waited", "replayed").filter(mark -> call.get(mark).isTrue());
    Stream<String> error =
        Stream.of(Text.shorten(call.get("error").text(), 200)).filter(text -> !text.isEmpty());
    return List.of(
        timeOf(call),
        clientOf(call),
        serverOf(call),
        call.get("tool").text(),
        call.get("outcome").text(),
        millis(call.get("ms")),
        Stream.concat(marks, error).collect(Collectors.joining("; ")));
  }

  public static String timeOf(Json line) {
    return TIME.format(CallQuery.startOf(line));
  }

  /** Names the token, which is proven, apart from the name that the client gives itself. */
  public static String clientOf(Json call) {
    String token = call.get("client").text();
    String own = call.get("clientName").text();
    return own.isEmpty() ? token : token.startsWith("(") ? own : own + " (token " + token + ")";
  }

  public static String serverOf(Json call) {
    return call.get("server").isString() ? call.get("server").text() : "-";
  }

  public static String millis(Json millis) {
    return millis.isMissing() ? "?" : Units.duration(Duration.ofMillis(millis.asLong(0)));
  }
}
