package io.mcpvisor;

import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.NotificationStream;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.SingleServerView;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One supervised server as plain JSON-RPC, for a framework that has an MCP client of its own. To
 * that client it is a server that never goes away: a failed tool call comes as a result with {@code
 * isError}, and a restart as one more text item in the next result.
 *
 * <p>The client opens with {@code initialize}, in any revision that has one. It answers the
 * server's sampling and elicitation itself; roots come from the session. Thread-safe.
 */
public final class McpChannel implements AutoCloseable {
  private final McpSession owner;
  private final String name;
  private final CallbackQueue loop;
  private final CallbackQueue outbox;
  private final Consumer<String> receiver;

  private final CatalogWaiter catalogWaiter;
  private final Dispatcher dispatcher;
  private final Outgoing outgoing = new Outgoing();

  /** Only the tasks of {@link #loop} use this. */
  private ClientSession session;

  private volatile boolean closed;

  McpChannel(McpSession owner, String name, Consumer<String> receiver) {
    this.owner = owner;
    this.name = name;
    this.receiver = receiver;
    this.loop = owner.runtime.newCallbackQueue();
    this.outbox = owner.runtime.newCallbackQueue();
    MemoryBudgets memory = owner.runtime.pool.memory();
    this.catalogWaiter = new CatalogWaiter(loop, loop);
    this.dispatcher = new Dispatcher(loop, memory, catalogWaiter, Oversight.NONE, warning -> {});
    this.session = newSession(Revision.LATEST_STATEFUL, Json.EMPTY_OBJECT);
  }

  /**
   * Sends one message, and returns at once.
   *
   * @param json a request, a notification, or the reply to a request of the server's
   * @throws IllegalArgumentException if that is no JSON-RPC message, or the session no longer has
   *     the server
   * @throws IllegalStateException if the channel or its session is closed
   */
  public void send(String json) {
    if (closed) {
      throw new IllegalStateException("The channel is closed.");
    }
    ServerHandle handle = owner.handle(name);
    try {
      Message message = Message.of(Json.parse(json));
      loop.execute(() -> dispatch(handle, message));
    } catch (JsonException | Message.Malformed e) {
      throw new IllegalArgumentException(
          "This is not a JSON-RPC message: " + e.getMessage() + ".", e);
    }
  }

  /** Cancels the requests that are open on it. The server stays connected to the session. */
  @Override
  public void close() {
    closed = true;
    owner.channels.remove(this);
    loop.execute(() -> session.close());
  }

  void changed(String server, Set<ListKind> lists) {
    if (server.equals(name)) {
      loop.offer(
          () -> {
            lists.forEach(kind -> session.announce(kind.changeNotification()));
            catalogWaiter.recheck();
          });
    }
  }

  private void dispatch(ServerHandle handle, Message message) {
    if (message.is("initialize")) {
      session.close();
      session = newSession(Dispatcher.negotiate(message), message.params().get("capabilities"));
    } else if (message.is("notifications/initialized")) {
      session.attach(outgoing);
    }
    RequestContext context =
        RequestContext.of(session, new SingleServerView(name, handle::server), null, false);
    if (message.isRequest()) {
      ChannelResponder request = new ChannelResponder();
      dispatcher.request(context, message, request);
      handle.track(
          why -> loop.execute(() -> request.abort(context.session(), message.id(), why)),
          request.ended);
    } else {
      dispatcher.receive(context, message);
    }
  }

  private static ClientSession newSession(Revision revision, Json capabilities) {
    return new ClientSession(
        SessionClaims.unsigned(Instant.now(), revision, capabilities, Principal.ANYONE),
        new CallerKey(),
        false);
  }

  /** Passes messages to the receiver. It has a queue of its own, since the receiver may block. */
  private final class Outgoing implements NotificationStream {
    @Override
    public void push(Message message) {
      Runnable delivery = () -> receiver.accept(message.toString());
      if (message.isReply() || message.isRequest()) {
        outbox.execute(delivery);
      } else {
        outbox.offer(delivery);
      }
    }

    @Override
    public void close() {}
  }

  private final class ChannelResponder implements Responder {
    final CompletableFuture<Void> ended = new CompletableFuture<>();
    private boolean aborted;

    void abort(ClientSession of, Json id, String why) {
      aborted = true;
      of.cancel(id, why);
    }

    @Override
    public boolean send(Message message) {
      outgoing.push(message);
      return true;
    }

    @Override
    public void reply(Message reply) {
      outgoing.push(reply);
      ended.complete(null);
    }

    /** Answers a request that mcpvisor has cancelled, since the client would wait for ever. */
    @Override
    public void drop(Json id) {
      if (closed || aborted) {
        outgoing.push(
            Message.error(
                id,
                ErrorCode.INTERNAL_ERROR,
                "The server was disconnected. The request may have run."));
      }
      ended.complete(null);
    }

    @Override
    public void onDisconnect(Runnable action) {}
  }
}
