package io.mcpvisor.internal.transport;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.dispatch.Client;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.Holder;
import io.mcpvisor.internal.dispatch.Outlet;
import io.mcpvisor.internal.dispatch.Session;
import io.mcpvisor.internal.dispatch.Stateless;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.session.Sessions;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.wire.McpHeaders;
import io.mcpvisor.internal.wire.Revision;
import org.jspecify.annotations.Nullable;

/**
 * Streamable HTTP with sessions, as 2025-03-26 to 2025-11-25 have it. Later requests go to {@link
 * StatelessHttp}.
 */
public final class StreamableHttp {
  private final StatelessHttp stateless;
  private final Sessions sessions;
  private final Dispatcher dispatcher;
  private final Settings limits;
  private final EventLoop loop;

  public StreamableHttp(Sessions sessions, Dispatcher dispatcher, Settings limits, EventLoop loop) {
    this.sessions = sessions;
    this.dispatcher = dispatcher;
    this.limits = limits;
    this.loop = loop;
    this.stateless = new StatelessHttp(sessions, dispatcher, loop);
  }

  public void serve(Exchange exchange, Holder holder, View view) throws Sessions.Full {
    if (exchange.method().equals("POST")) {
      post(exchange, holder, view);
    } else if (exchange.allow("GET", "POST", "DELETE") && hasKnownRevision(exchange, Json.NULL)) {
      getOrDelete(exchange, holder, view);
    }
  }

  private void post(Exchange exchange, Holder holder, View view) throws Sessions.Full {
    PostBody body = PostBody.read(exchange, limits);
    if (body == null) {
      return;
    } else if (StatelessHttp.isMeant(exchange, body)) {
      stateless.post(exchange, holder, view, body);
      return;
    }
    String id = exchange.header(McpHeaders.SESSION);
    if (body.first().is("initialize") && body.first().isRequest()) {
      id =
          sessions.open(
              holder,
              Dispatcher.negotiate(body.first()),
              body.first().params().get("capabilities"));
      exchange.setHeader(McpHeaders.SESSION, id);
    } else if (!hasKnownRevision(
        exchange, body.first().isRequest() ? body.first().id() : Json.NULL)) {
      return;
    }
    Revision revision =
        requireNonNullElse(Revision.of(exchange.header(McpHeaders.REVISION)), Revision.V2025_03_26);
    Session session =
        id == null
            ? Sessionless.sessionOf(exchange, holder, sessions, revision, "")
            : find(exchange, holder, id, body.first().is("notifications/initialized"));
    if (session != null) {
      body.dispatch(
          dispatcher,
          Client.of(session, view, exchange.query("workspace"), id == null),
          new PostResponder(exchange, body, loop, reply -> 200));
      if (body.requests() == 0) {
        exchange.respond(202, Json.MISSING);
      }
    }
  }

  private void getOrDelete(Exchange exchange, Holder holder, View view) throws Sessions.Full {
    String id = exchange.header(McpHeaders.SESSION);
    if (id == null) {
      exchange.setHeader("allow", "POST");
      exchange.refuse(
          405,
          "This is an MCP endpoint: give its URL to an MCP client. GET and DELETE need the Mcp-Session-Id that initialize returns.");
      return;
    }
    Session session = find(exchange, holder, id, false);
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
    session.look(view);
    session.attach(stream);
  }

  private @Nullable Session find(Exchange exchange, Holder holder, String id, boolean isNew)
      throws Sessions.Full {
    Session session = sessions.find(holder, id, isNew);
    if (session == null) {
      exchange.refuse(
          404,
          "Session not found: it was deleted, or is of another gateway or another token. Send initialize to open a new one.");
    }
    return session;
  }

  private static boolean hasKnownRevision(Exchange exchange, Json id) {
    String date = exchange.header(McpHeaders.REVISION);
    if (date != null && Revision.of(date) == null) {
      exchange.respond(400, Stateless.unsupported(id, date).json());
      return false;
    }
    return true;
  }
}
