package io.mcpvisor.internal.incident;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.registry.ClientOrigin;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A notification to the user that a server is down, keeps crashing, has recovered, or needs a
 * decision.
 *
 * @param since when the trouble began
 * @param at when the alert's condition was met
 * @param origin null unless the server is attached
 */
record Alert(
    Kind kind,
    String server,
    ServerState state,
    Instant since,
    Instant at,
    FailureCause cause,
    @Nullable ClientOrigin origin) {
  enum Kind {
    DOWN,
    CRASHING,
    RECOVERED,
    APPROVAL,
    PINS;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  Alert(
      Kind kind, String server, ServerState state, Instant since, Instant at, FailureCause cause) {
    this(kind, server, state, since, at, cause, null);
  }

  Alert from(@Nullable ClientOrigin client) {
    return new Alert(kind, server, state, since, at, cause, client);
  }

  String title() {
    return "MCP server "
        + Text.quoted(server)
        + (origin == null ? "" : " (" + origin + ")")
        + switch (kind) {
          case DOWN -> " is down";
          case CRASHING -> " keeps crashing";
          case RECOVERED -> " has recovered";
          case APPROVAL -> " has a call that needs your approval";
          case PINS -> " has changed its tools";
        };
  }

  String detail() {
    String time = Units.duration(Duration.between(since, at));
    return switch (kind) {
      case DOWN -> "It has been at fault for " + time + ": " + cause.brief();
      case CRASHING -> "It has failed again and again in " + time + ". Last, " + cause.brief();
      case RECOVERED -> "The trouble lasted " + time + ".";
      case APPROVAL, PINS -> cause.summary();
    };
  }

  /**
   * Replaces angle brackets, which chat services and desktops would read as mentions and markup.
   */
  static String withoutAngleBrackets(String text) {
    return text.replace('<', '‹').replace('>', '›');
  }

  String text() {
    return withoutAngleBrackets(title() + ". " + detail());
  }

  Json toJson() {
    Json alert =
        Json.object("at", at)
            .with("server", server)
            .with("alert", kind.toString())
            .with("state", state.toString())
            .with("since", since)
            .with("cause", cause.toJson())
            .with("text", text());
    return origin == null ? alert : origin.addTo(alert);
  }
}
