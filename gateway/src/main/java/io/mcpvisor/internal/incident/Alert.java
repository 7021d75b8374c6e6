package io.mcpvisor.internal.incident;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.link.Cause;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/**
 * News of a server that a person should hear.
 *
 * @param since when the trouble began
 * @param at when this became true
 */
record Alert(Kind kind, String server, ServerState state, Instant since, Instant at, Cause cause) {
  enum Kind {
    DOWN,
    CRASHING,
    RECOVERED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  String title() {
    return "MCP server "
        + Text.quoted(server)
        + switch (kind) {
          case DOWN -> " is down";
          case CRASHING -> " keeps crashing";
          case RECOVERED -> " has recovered";
        };
  }

  String detail() {
    String time = Units.duration(Duration.between(since, at));
    return switch (kind) {
      case DOWN -> "It has been at fault for " + time + ": " + cause.brief();
      case CRASHING -> "It has failed again and again in " + time + ". Last, " + cause.brief();
      case RECOVERED -> "The trouble lasted " + time + ".";
    };
  }

  /** With no angle brackets, which chat services and desktops would read as mentions and markup. */
  static String inert(String text) {
    return text.replace('<', '‹').replace('>', '›');
  }

  String text() {
    return inert(title() + ". " + detail());
  }

  Json toJson() {
    return Json.object("at", at)
        .with("server", server)
        .with("alert", kind.toString())
        .with("state", state.toString())
        .with("since", since)
        .with("cause", cause.toJson())
        .with("text", text());
  }
}
