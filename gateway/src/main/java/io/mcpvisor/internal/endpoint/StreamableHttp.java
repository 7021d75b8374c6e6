package io.mcpvisor.internal.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.StatelessRequests;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.McpHeaders;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.settings.Settings;
import org.jspecify.annotations.Nullable;

/**
 * Serves Streamable HTTP with sessions, for 2025-03-26 to 2025-11-25. Requests of later revisions
 * go to {@link StatelessHttp}.
 */
public final class StreamableHttp {
  private final StatelessHttp stateless;
  private final SessionStore sessions;
  private final Dispatcher dispatcher;
  private final SessionStreams streams;
  private final Settings limits;
  private final EventLoop loop;

  public StreamableHttp(
      SessionStore sessions,
      Dispatcher dispatcher,
      Settings limits,
      BoundedStore store,
      EventLoop loop) {
    this.streams = new SessionStreams(store, loop, loop);
    this.sessions = sessions;
    this.dispatcher = dispatcher;
    this.limits = limits;
    this.loop = loop;
    this.stateless = new StatelessHttp(sessions, dispatcher, loop);
  }

  public void serve(Exchange exchange, Principal principal, ServerView view)
      throws SessionStore.Full {
    if (exchange.method().equals("POST")) {
      post(exchange, principal, view);
    } else if (exchange.allow("GET", "POST", "DELETE") && hasKnownRevision(exchange, Json.NULL)) {
      getOrDelete(exchange, principal, view);
    }
  }

  private void post(Exchange exchange, Principal principal, ServerView view)
      throws SessionStore.Full {
    PostBody body = PostBody.read(exchange, limits);
    if (body == null) {
      return;
    } else if (StatelessHttp.isStateless(exchange, body)) {
      stateless.post(exchange, principal, view, body);
      return;
    }
    String id = exchange.header(McpHeaders.SESSION);
    if (body.first().is("initialize") && body.first().isRequest()) {
      id =
          sessions.open(
              principal,
              Dispatcher.negotiate(body.first()),
              body.first().params().get("capabilities"),
              body.first().params().get("clientInfo").get("name").text());
      exchange.setHeader(McpHeaders.SESSION, id);
    } else if (!hasKnownRevision(
        exchange, body.first().isRequest() ? body.first().id() : Json.NULL)) {
      return;
    }
    Revision revision =
        requireNonNullElse(Revision.of(exchange.header(McpHeaders.REVISION)), Revision.V2025_03_26);
    ClientSession session =
        id == null
            ? ImplicitSessions.sessionOf(exchange, principal, sessions, revision, "")
            : find(exchange, principal, id, body.first().is("notifications/initialized"));
    if (session != null) {
      body.dispatch(
          dispatcher,
          RequestContext.of(session, view, exchange.query("workspace"), id == null)
              .with(ViewResolver.nameLimitOf(exchange)),
          id == null
              ? new PostResponder(exchange, body, loop, reply -> 200)
              : PostResponder.resumable(exchange, body, loop, streams, session));
      if (body.requests() == 0) {
        exchange.respond(202, Json.MISSING);
      }
    }
  }

  private void getOrDelete(Exchange exchange, Principal principal, ServerView view)
      throws SessionStore.Full {
    String id = exchange.header(McpHeaders.SESSION);
    if (id == null) {
      exchange.setHeader("allow", "POST");
      exchange.refuse(
          405,
          "This is an MCP endpoint: give its URL to an MCP client. GET and DELETE need the Mcp-Session-Id that initialize returns.");
      return;
    }
    ClientSession session = find(exchange, principal, id, false);
    if (session == null) {
      return;
    } else if (exchange.method().equals("DELETE")) {
      sessions.delete(id, session).thenRunAsync(() -> exchange.respond(200, Json.MISSING), loop);
      return;
    }
    session.setView(view);
    streams.get(exchange, session);
  }

  private @Nullable ClientSession find(
      Exchange exchange, Principal principal, String id, boolean isNew) throws SessionStore.Full {
    ClientSession session = sessions.find(principal, id, isNew);
    if (session == null) {
      exchange.refuse(
          404,
          "Session not found: it was deleted, or belongs to another gateway or another token. Send initialize to open a new one.");
    }
    return session;
  }

  private static boolean hasKnownRevision(Exchange exchange, Json id) {
    String date = exchange.header(McpHeaders.REVISION);
    if (date != null && Revision.of(date) == null) {
      exchange.respond(400, StatelessRequests.unsupported(id, date).json());
      return false;
    }
    return true;
  }
}
