package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Answers the requests of one POST, in plain JSON if possible. The response becomes an event stream
 * if a message must be sent before a reply, or after 10 s, because an idle connection might be
 * dropped. The stream of a session that has an id can be resumed.
 */
final class PostResponder implements Responder {
  private static final long STREAM_AFTER_MILLIS = 10_000;

  /** A client can resume only a stream, so one that takes a priming event gets its stream early. */
  private static final long PRIME_AFTER_MILLIS = 100;

  /** The Language Server Protocol's code for a cancelled request. MCP defines none. */
  private static final int CANCELLED = -32800;

  /** Limits the replies that wait for the rest of their batch, because no budget counts them. */
  private static final int MAX_HELD_BYTES = 4 << 20;

  private final Exchange exchange;
  private final boolean isBatch;
  private final boolean mayStream;
  private final List<Message> held = new ArrayList<>(1);
  private final Clock.@Nullable Timer streamTimer;
  private final ToIntFunction<Message> statusOf;
  private final List<Runnable> onDisconnect = new ArrayList<>(1);

  /** Null if the client could not resume a stream. */
  private final @Nullable Supplier<ResumableStream> streamOpener;

  private @Nullable ResumableStream resumable;

  /** Frees the request's memory, which a resumable stream holds longer than its first exchange. */
  private Runnable releaseBody = () -> {};

  private long heldBytes;
  private int status = 200;
  private int unanswered;

  PostResponder(Exchange exchange, PostBody body, Clock clock, ToIntFunction<Message> statusOf) {
    this(exchange, body, clock, statusOf, STREAM_AFTER_MILLIS, null);
  }

  private PostResponder(
      Exchange exchange,
      PostBody body,
      Clock clock,
      ToIntFunction<Message> statusOf,
      long streamAfterMillis,
      @Nullable Supplier<ResumableStream> streamOpener) {
    this.statusOf = statusOf;
    this.exchange = exchange;
    this.streamOpener = streamOpener;
    this.isBatch = body.isBatch();
    this.unanswered = body.requests();
    this.mayStream = exchange.accepts("text/event-stream");
    this.streamTimer =
        mayStream && unanswered > 0 ? clock.schedule(streamAfterMillis, this::stream) : null;
    exchange.onAbort(
        () -> {
          if (resumable == null) {
            disconnected();
          }
        });
  }

  /** Returns the responder for a session that has an id. */
  static PostResponder resumable(
      Exchange exchange,
      PostBody body,
      Clock clock,
      SessionStreams streams,
      ClientSession session) {
    boolean isPrimed = SessionStreams.takesPriming(session) && !body.first().is("initialize");
    return new PostResponder(
        exchange,
        body,
        clock,
        reply -> 200,
        isPrimed ? PRIME_AFTER_MILLIS : STREAM_AFTER_MILLIS,
        () -> streams.openForPost(exchange, session, body.requestIds()));
  }

  @Override
  public boolean send(Message message) {
    if (mayStream) {
      stream();
    }
    return mayStream && sendEvent(message);
  }

  @Override
  public void reply(Message reply) {
    heldBytes += reply.json().size();
    held.add(isBatch && !mayStream && heldBytes > MAX_HELD_BYTES ? batchTooLarge(reply) : reply);
    status = isBatch || !reply.isError() ? 200 : statusOfError(reply);
    boolean takesJson =
        !mayStream || exchange.accepts("application/json") || exchange.accepts("*/*");
    // A large batch is streamed, so that its replies do not pile up in memory.
    if (exchange.isStreaming()
        || !takesJson
        || (isBatch && mayStream && heldBytes > MAX_HELD_BYTES)) {
      stream();
    }
    requestEnded();
  }

  @Override
  public void drop(Json id) {
    if (mayStream) {
      stream();
    } else {
      held.add(Message.error(id, CANCELLED, "The request was cancelled."));
    }
    requestEnded();
  }

  @Override
  public void onDisconnect(Runnable action) {
    onDisconnect.add(action);
  }

  private int statusOfError(Message error) {
    if (error.retryAfterSeconds() > 0) {
      exchange.setHeader("retry-after", Long.toString(error.retryAfterSeconds()));
      return 429;
    }
    return error.saysShuttingDown() ? 503 : statusOf.applyAsInt(error);
  }

  private static Message batchTooLarge(Message reply) {
    String why =
        "The request has run, but the replies to this batch are past "
            + Units.size(MAX_HELD_BYTES)
            + ". Send requests one by one, or accept text/event-stream.";
    return Message.error(reply.id(), ErrorCode.INTERNAL_ERROR, why);
  }

  private void stream() {
    if (streamOpener != null && resumable == null && !exchange.isAborted()) {
      releaseBody = exchange.keepBodyCharged();
      resumable = streamOpener.get();
      resumable.onLost(this::disconnected);
    }
    exchange.openStream();
    held.forEach(this::sendEvent);
    held.clear();
  }

  private boolean sendEvent(Message message) {
    if (resumable != null) {
      return resumable.send(message);
    } else if (exchange.isAborted()
        || (exchange.isBacklogged() && !message.isRequest() && !message.isReply())) {
      return false;
    }
    exchange.sendEvent(message.json());
    return true;
  }

  private void disconnected() {
    List.copyOf(onDisconnect).forEach(Runnable::run);
  }

  private void requestEnded() {
    if (--unanswered > 0) {
      return;
    }
    if (streamTimer != null) {
      streamTimer.cancel();
    }
    if (resumable != null) {
      resumable.end();
      exchange.whenReleased(releaseBody);
    } else if (held.isEmpty()) {
      exchange.end();
    } else {
      exchange.respond(
          status,
          isBatch ? Json.of(held.stream().map(Message::json).toList()) : held.get(0).json());
    }
  }
}
