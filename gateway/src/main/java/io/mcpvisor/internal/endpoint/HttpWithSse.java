package io.mcpvisor.internal.endpoint;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.settings.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Serves HTTP with SSE, the transport of 2024-11-05. One event stream carries every message to the
 * client, and its first event gives the URL to post to. The session ends with the stream.
 */
public final class HttpWithSse {
  public static final String MESSAGES = "/messages";

  private final SessionStore sessions;
  private final Dispatcher dispatcher;
  private final Settings limits;
  private final Map<String, SseConnection> connections = new HashMap<>();

  public HttpWithSse(SessionStore sessions, Dispatcher dispatcher, Settings limits) {
    this.sessions = sessions;
    this.dispatcher = dispatcher;
    this.limits = limits;
  }

  public void open(Exchange exchange, Principal principal, ServerView view)
      throws SessionStore.Full {
    if (exchange.allow("GET")) {
      // Open a session now, because a client that reconnects does not repeat the handshake.
      SseConnection connection = new SseConnection(exchange, principal, view);
      connection.openSession(Revision.V2024_11_05, Json.EMPTY_OBJECT);
      String id = UUID.randomUUID().toString();
      connections.put(id, connection);
      exchange.onAbort(
          () -> {
            connections.remove(id);
            connection.end();
            exchange.end();
          });
      exchange.sendEvent("endpoint", MESSAGES + "?sessionId=" + id);
    }
  }

  public void post(Exchange exchange, Principal principal) throws SessionStore.Full {
    if (!exchange.allow("POST")) {
      return;
    }
    SseConnection connection = connections.get(requireNonNullElse(exchange.query("sessionId"), ""));
    if (connection == null || !connection.principal.is(principal)) {
      exchange.refuse(
          404,
          "Session not found: its event stream has ended. Open /sse again, and post to the URL that it names.");
      return;
    }
    PostBody body = PostBody.read(exchange, limits);
    if (body != null) {
      if (body.first().is("initialize")) {
        connection.openSession(
            Dispatcher.negotiate(body.first()), body.first().params().get("capabilities"));
      }
      RequestContext context =
          RequestContext.of(
                  requireNonNull(connection.session), connection.view, connection.workspace, false)
              .with(connection.nameLimit);
      body.dispatch(
          dispatcher,
          context,
          new StreamResponder(connection.stream, body.requests(), exchange.keepBodyCharged()));
      exchange.respond(202, Json.MISSING);
    }
  }

  private final class SseConnection {
    final SseNotificationStream stream;
    final Principal principal;
    final ServerView view;
    final @Nullable String workspace;
    final NameLimit nameLimit;
    String sessionId = "";
    @Nullable ClientSession session;

    SseConnection(Exchange exchange, Principal principal, ServerView view) {
      this.principal = principal;
      this.stream = new SseNotificationStream(exchange);
      this.view = view;
      this.workspace = exchange.query("workspace");
      this.nameLimit = ViewResolver.nameLimitOf(exchange);
    }

    void openSession(Revision revision, Json capabilities) throws SessionStore.Full {
      String id =
          sessions.open(principal, revision, capabilities, ""); // It ends with its connection.
      end();
      sessionId = id;
      session = requireNonNull(sessions.find(principal, id, true));
      session.setView(view);
      session.attach(stream);
    }

    void end() {
      if (session != null) {
        session.detach(stream);
        sessions.drop(sessionId);
      }
    }
  }

  /** Answers the requests of one POST on the stream, and then frees their memory. */
  private static final class StreamResponder implements Responder {
    private final SseNotificationStream stream;
    private final Runnable releaseBody;
    private int unanswered;

    StreamResponder(SseNotificationStream stream, int requests, Runnable releaseBody) {
      this.stream = stream;
      this.unanswered = requests;
      this.releaseBody = releaseBody;
      if (requests == 0) {
        releaseBody.run();
      }
    }

    @Override
    public boolean send(Message message) {
      stream.push(message);
      return true;
    }

    @Override
    public void reply(Message reply) {
      stream.push(reply);
      drop(reply.id());
    }

    @Override
    public void drop(Json id) {
      if (--unanswered == 0) {
        stream.exchange().whenReleased(releaseBody);
      }
    }

    /** Does nothing, because the end of the stream ends the session, which cancels its requests. */
    @Override
    public void onDisconnect(Runnable action) {}
  }
}
