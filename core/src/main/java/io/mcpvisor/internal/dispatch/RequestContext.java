package io.mcpvisor.internal.dispatch;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.ServerView;
import org.jspecify.annotations.Nullable;

/**
 * What is known about the sender of one message.
 *
 * @param workspace the project folder that the client's URL names
 * @param cancelsOnDisconnect whether the client cancels a request by closing its connection
 */
public record RequestContext(
    ClientSession session,
    ServerView view,
    Revision revision,
    Caller caller,
    @Nullable String workspace,
    boolean cancelsOnDisconnect,
    NameLimit nameLimit) {

  /** Returns the context of a client that has opened a session, or that acts as if it had. */
  public static RequestContext of(
      ClientSession session,
      ServerView view,
      @Nullable String workspace,
      boolean cancelsOnDisconnect) {
    session.setView(view);
    SessionClaims claims = session.claims();
    Caller caller =
        new Caller(
            session,
            session.callerKey(),
            session.offer().capabilities(),
            requireNonNullElse(session.logLevel(), "debug"),
            false);
    return new RequestContext(
        session, view, claims.revision(), caller, workspace, cancelsOnDisconnect, NameLimit.NONE);
  }

  public Principal principal() {
    return session.claims().principal();
  }

  RequestContext withView(ServerView view) {
    return new RequestContext(
        session, view, revision, caller, workspace, cancelsOnDisconnect, nameLimit);
  }

  public RequestContext with(NameLimit limit) {
    return new RequestContext(
        session, view, revision, caller, workspace, cancelsOnDisconnect, limit);
  }
}
