package io.mcpvisor.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.dispatch.Client;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.session.Outlet;
import io.mcpvisor.internal.session.Session;
import io.mcpvisor.internal.session.Sessions;
import io.mcpvisor.internal.session.Ticket;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.Caller;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.Revision;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Streamable HTTP with sessions, as the revisions from 2025-03-26 to 2025-11-25 have it. */
public final class StreamableHttp {
  private static final String SESSION_HEADER = "mcp-session-id";
  private static final String REVISION_HEADER = "mcp-protocol-version";

  private final Sessions sessions;
  private final Dispatcher dispatcher;
  private final Settings limits;
  private final EventLoop loop;

  public StreamableHttp(Sessions sessions, Dispatcher dispatcher, Settings limits, EventLoop loop) {
    this.sessions = sessions;
    this.dispatcher = dispatcher;
    this.limits = limits;
    this.loop = loop;
  }

  public void serve(Exchange exchange, View view) {
    try {
      if (exchange.method().equals("POST")) {
        post(exchange, view);
      } else if (exchange.allow("GET", "POST", "DELETE") && hasKnownRevision(exchange)) {
        getOrDelete(exchange);
      }
    } catch (Sessions.Full e) {
      exchange.refuse(503, requireNonNull(e.getMessage()));
    }
  }

  private void post(Exchange exchange, View view) throws Sessions.Full {
    PostBody body = PostBody.read(exchange, limits);
    if (body == null) {
      return;
    }
    String id = exchange.header(SESSION_HEADER);
    if (body.first().is("initialize") && body.first().isRequest()) {
      id =
          sessions.open(
              Dispatcher.negotiate(body.first()), body.first().params().get("capabilities"));
      exchange.setHeader(SESSION_HEADER, id);
    } else if (!hasKnownRevision(exchange)) {
      return;
    }
    Session session = id == null ? passingSession(exchange) : find(exchange, id);
    if (session != null) {
      body.dispatch(
          dispatcher,
          Client.of(session, view, id == null),
          new PostResponder(exchange, body, loop));
      if (body.requests() == 0) {
        exchange.respond(202, Json.MISSING);
      }
    }
  }

  private void getOrDelete(Exchange exchange) throws Sessions.Full {
    String id = exchange.header(SESSION_HEADER);
    if (id == null) {
      exchange.setHeader("allow", "POST");
      exchange.refuse(
          405,
          "This is an MCP endpoint: give its URL to an MCP client. GET and DELETE need the Mcp-Session-Id that initialize returns.");
      return;
    }
    Session session = find(exchange, id);
    if (session == null) {
      return;
    } else if (exchange.method().equals("DELETE")) {
      sessions.delete(id, session).thenRunAsync(() -> exchange.respond(200, Json.MISSING), loop);
      return;
    }
    Outlet stream = new StandingStream(exchange);
    exchange.openStream();
    exchange.onAbort(
        () -> {
          session.detach(stream);
          stream.close();
        });
    session.attach(stream);
  }

  private @Nullable Session find(Exchange exchange, String id) throws Sessions.Full {
    Session session = sessions.find(id);
    if (session == null) {
      exchange.refuse(
          404,
          "Session not found: it was deleted, or is not from this gateway. Send initialize to open a new one.");
    }
    return session;
  }

  /** For a client that keeps no session, such as curl. It lasts for one request. */
  private Session passingSession(Exchange exchange) {
    Revision revision =
        requireNonNullElse(Revision.of(exchange.header(REVISION_HEADER)), Revision.V2025_03_26);
    return new Session(
        new Ticket(new UUID(0, 0), loop.now(), revision, Json.EMPTY_OBJECT), new Caller.History());
  }

  private static boolean hasKnownRevision(Exchange exchange) {
    String date = exchange.header(REVISION_HEADER);
    Revision revision = Revision.of(date);
    if (date != null && (revision == null || revision.isStateless())) {
      exchange.refuse(
          400,
          "The MCP-Protocol-Version "
              + Text.quoted(date)
              + " is not supported. Send the one that initialize returned.");
      return false;
    }
    return true;
  }
}
