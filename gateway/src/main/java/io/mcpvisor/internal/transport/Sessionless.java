package io.mcpvisor.internal.transport;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.dispatch.Holder;
import io.mcpvisor.internal.dispatch.Session;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.session.Sessions;
import io.mcpvisor.internal.wire.Revision;

/** Finds a session for a client that keeps none. */
final class Sessionless {
  private static final String HEADER = "Mcpvisor-Session";
  private static final String PARAMETER = "session";

  private Sessionless() {}

  /**
   * The session that the request names, or else one that lasts for this request alone.
   *
   * @param program what the client calls itself; empty if it does not say
   */
  static Session sessionOf(
      Exchange exchange, Holder holder, Sessions sessions, Revision revision, String program)
      throws Sessions.Full {
    String name =
        requireNonNullElse(
            exchange.header(HEADER), requireNonNullElse(exchange.query(PARAMETER), ""));
    return name.isEmpty()
        ? sessions.passing(holder, revision, program)
        : sessions.named(holder, name, revision);
  }
}
