package io.mcpvisor.internal.client;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.RequestFailure;
import io.mcpvisor.internal.transport.Transport;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Matches replies to requests on one transport. Each start of a server has its own connection. A
 * closed connection drops whatever still arrives, so no event of an old process can affect a new
 * one.
 */
public final class JsonRpcConnection {
  /** Receives the end of one request: one call of either {@code replied} or {@code lost}. */
  public interface ReplyHandler {
    void replied(Message reply);

    void lost(RequestFailure failure);

    default void progressed(Message progress) {}
  }

  /** Receives every event that is not a reply. */
  public interface Listener {
    void opened(@Nullable Long pid);

    /** Sees each message first on the transport's thread, where slow work holds no lock. */
    void inspect(Message message);

    /** Reports that the server has sent a message of any kind. */
    void heard();

    void received(Message requestOrNotification, long relatedRequest);

    /** Reports that a request was interrupted, so the server may be down. */
    void onRequestInterrupted();

    void missedMessages();

    void connectionsStalled(FailureCause cause);

    void onMemorySample(long bytes);

    void retryAfter(Duration wait);

    /** Returns a tool's definition. Called from any thread. */
    Json tool(String name);

    void closed(FailureCause cause, boolean unauthorized);

    void gone();
  }

  /** A request that has been sent. */
  public final class SentRequest {
    public final long id;
    private final String method;
    private final Json progressToken;
    private final Transport.Delivery delivery;
    private ReplyHandler replyHandler;

    private SentRequest(
        long id,
        String method,
        Json progressToken,
        Transport.Delivery delivery,
        ReplyHandler replyHandler) {
      this.id = id;
      this.method = method;
      this.progressToken = progressToken;
      this.delivery = delivery;
      this.replyHandler = replyHandler;
    }

    /** Cancels the request, and returns whether the server may have received it. */
    public boolean cancel(String reason) {
      boolean delivered = !delivery.recall();
      if (delivered && pending.containsKey(id)) {
        send(Message.cancellation(Json.of(id), reason));
      }
      forget();
      return delivered;
    }

    /** Stops waiting for the reply, which is dropped if it comes. */
    public void forget() {
      if (pending.remove(id) != null) {
        delivery.release();
      }
    }

    /**
     * Listens to the request again: after {@link #cancel}, to learn when the server has finished,
     * or after a reply that has started a task, for that task's progress.
     */
    public void awaitLateReply(ReplyHandler late) {
      replyHandler = late;
      pending.put(id, this);
    }

    public boolean isOnOpenConnection() {
      return !closed;
    }

    boolean neverArrived() {
      return delivery.recall();
    }
  }

  /**
   * Far above the ids that servers use. If a server logs one of our replies to stdout, that line
   * then matches none of our requests.
   */
  private static final long FIRST_ID = 1_000_001;

  private final ServerContext context;
  private final Listener listener;
  private final Map<Long, SentRequest> pending = new LinkedHashMap<>();
  private final Transport transport;
  private long nextId = FIRST_ID;
  private boolean unauthorized;
  private boolean closed;

  public JsonRpcConnection(ServerContext context, Transport.Launcher launcher, Listener listener) {
    this.context = context;
    this.listener = listener;
    this.transport = launcher.launch(context.server(), new TransportListener());
  }

  /** Sends a request under a new id. The id also replaces the progress token, if there is one. */
  SentRequest request(Message message, ReplyHandler replyHandler) {
    context.serial().assertInside();
    Json id = Json.of(nextId);
    Json token = message.meta().get("progressToken");
    Message ours = token.isPresent() ? message.withMeta("progressToken", id) : message;
    SentRequest request =
        new SentRequest(
            nextId++, message.method(), token, transport.send(ours.withId(id)), replyHandler);
    pending.put(request.id, request);
    return request;
  }

  SentRequest request(
      Message message, Consumer<Message> onReply, Consumer<RequestFailure> onFailure) {
    return request(message, replyHandler(onReply, onFailure));
  }

  public static ReplyHandler replyHandler(
      Consumer<Message> onReply, Consumer<RequestFailure> onFailure) {
    return new ReplyHandler() {
      @Override
      public void replied(Message reply) {
        onReply.accept(reply);
      }

      @Override
      public void lost(RequestFailure failure) {
        onFailure.accept(failure);
      }
    };
  }

  /** Returns the id that the next request will get. */
  long nextId() {
    return nextId;
  }

  public void send(Message notificationOrReply) {
    context.serial().assertInside();
    transport.send(notificationOrReply);
  }

  /** Returns the transport, to be asked about the server's process. */
  public Transport transport() {
    return transport;
  }

  public void stop(boolean gently) {
    transport.stop(gently);
  }

  public FailureCause explain(String summary) {
    return transport.explain(summary);
  }

  void forgetOutputAbout(String text) {
    transport.forgetOutputAbout(text);
  }

  /** Fails each open request, as undelivered or as interrupted. */
  public void losePending(FailureCause cause) {
    for (SentRequest request : List.copyOf(pending.values())) {
      if (pending.remove(request.id) != null) {
        request.replyHandler.lost(
            new RequestFailure(
                request.neverArrived()
                    ? RequestFailure.FailureKind.UNDELIVERED
                    : RequestFailure.FailureKind.INTERRUPTED,
                cause));
      }
    }
  }

  private void dispatch(Message message, long relatedRequest) {
    listener.heard();
    if (message.isReply()) {
      SentRequest request =
          pending.remove(message.id().isPresent() ? parseId(message.id()) : relatedRequest);
      if (request != null) {
        request.replyHandler.replied(message);
      } else if (message.errorCode() == ErrorCode.PARSE_ERROR && isAboutLastRequest(message)) {
        FailureCause cause = explain("it could not parse the request: " + message.errorText());
        requireNonNull(pending.remove(nextId - 1))
            .replyHandler
            .lost(new RequestFailure(RequestFailure.FailureKind.UNUSABLE_REPLY, cause));
      } else if (!message.id().isPresent()) {
        context.warn(explain("it sent an error for no request: " + message.errorText()).summary());
      }
    } else if (message.is("notifications/progress")) {
      SentRequest request = pending.get(parseId(message.params().get("progressToken")));
      if (request != null && request.progressToken.isPresent()) {
        request.replyHandler.progressed(message.withParam("progressToken", request.progressToken));
      }
    } else if (!isEchoOfOurRequest(message)) {
      listener.received(message, relatedRequest);
    }
  }

  /** A server that cannot parse a request cannot name its id. */
  private boolean isAboutLastRequest(Message error) {
    return !error.id().isPresent() && pending.size() == 1 && pending.containsKey(nextId - 1);
  }

  /**
   * Returns whether a message is our own request, which some servers log to stdout. If we refused
   * it, the refusal would be logged too, and be taken for the reply.
   */
  private boolean isEchoOfOurRequest(Message message) {
    SentRequest same = pending.get(message.id().asLong(Transport.UNRELATED));
    return same != null && message.is(same.method);
  }

  /** Parses one of our ids, which some servers return as a string. */
  static long parseId(Json id) {
    try {
      return id.isString() ? Long.parseLong(id.text()) : id.asLong(Transport.UNRELATED);
    } catch (NumberFormatException e) {
      return Transport.UNRELATED;
    }
  }

  /** Moves the transport's events from its threads onto the serial executor. */
  private final class TransportListener implements Transport.Listener {
    @Override
    public void opened(@Nullable Long pid) {
      whileOpen(() -> listener.opened(pid));
    }

    @Override
    public void received(Message message, long relatedRequest) {
      listener.inspect(message);
      whileOpen(() -> dispatch(message, relatedRequest));
    }

    @Override
    public void lost(long id, RequestFailure failure) {
      whileOpen(
          () -> {
            SentRequest request = pending.remove(id);
            if (request != null) {
              request.replyHandler.lost(
                  new RequestFailure(
                      failure.kind(),
                      FailureCause.of(explain(failure.cause().summary()).summary())));
              if (failure.kind() == RequestFailure.FailureKind.INTERRUPTED) {
                listener.onRequestInterrupted();
              } else if (failure.kind() != RequestFailure.FailureKind.REFUSED) {
                listener.heard();
              }
            }
          });
    }

    @Override
    public void retryAfter(Duration wait) {
      whileOpen(() -> listener.retryAfter(wait));
    }

    @Override
    public void unauthorized() {
      whileOpen(() -> unauthorized = true);
    }

    @Override
    public void onMemorySample(long bytes) {
      whileOpen(() -> listener.onMemorySample(bytes));
    }

    @Override
    public void missedMessages() {
      whileOpen(listener::missedMessages);
    }

    @Override
    public void connectionsStalled(FailureCause cause) {
      whileOpen(() -> listener.connectionsStalled(cause));
    }

    @Override
    public void connectionsRenewed() {
      whileOpen(listener::onRequestInterrupted);
    }

    @Override
    public Json tool(String name) {
      return listener.tool(name);
    }

    @Override
    public void printed(String line) {
      if (!line.isEmpty()) {
        context.print(line);
      }
    }

    @Override
    public void warned(String warning) {
      context.warn(warning);
    }

    @Override
    public void closed(FailureCause cause) {
      whileOpen(
          () -> {
            closed = true;
            listener.closed(cause, unauthorized);
          });
    }

    @Override
    public void gone() {
      context.serial().execute(listener::gone);
    }

    private void whileOpen(Runnable event) {
      context
          .serial()
          .execute(
              () -> {
                if (!closed) {
                  event.run();
                }
              });
    }
  }
}
