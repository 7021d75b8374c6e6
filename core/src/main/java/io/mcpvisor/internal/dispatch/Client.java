package io.mcpvisor.internal.dispatch;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.supervision.Caller;
import io.mcpvisor.internal.wire.Revision;
import org.jspecify.annotations.Nullable;

/**
 * Who sent a message, as far as that message is concerned.
 *
 * @param workspace the project folder that its URL names
 * @param cancelsByLeaving whether a closed connection is its way to cancel
 */
public record Client(
    Session session,
    View view,
    Revision revision,
    Caller caller,
    @Nullable String workspace,
    boolean cancelsByLeaving) {
  /** A client that has opened a session, or that acts as if it had. */
  public static Client of(
      Session session, View view, @Nullable String workspace, boolean cancelsByLeaving) {
    session.look(view);
    Ticket ticket = session.ticket();
    Caller caller =
        new Caller(
            session,
            session.history(),
            ticket.capabilities(),
            requireNonNullElse(session.logLevel(), "debug"),
            false);
    return new Client(session, view, ticket.revision(), caller, workspace, cancelsByLeaving);
  }

  public Holder holder() {
    return session.ticket().holder();
  }

  Client lookingAt(View own) {
    return new Client(session, own, revision, caller, workspace, cancelsByLeaving);
  }
}
