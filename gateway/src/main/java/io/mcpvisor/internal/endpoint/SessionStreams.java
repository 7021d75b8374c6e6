package io.mcpvisor.internal.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.NotificationStream;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import java.util.List;
import java.util.concurrent.Executor;

/** Opens and resumes the event streams of sessions on Streamable HTTP. */
final class SessionStreams {
  /** The number of the events that stand in for lost replies. No stream gets that far. */
  private static final long LAST_NUMBER = 999_999_999_999_999_999L;

  private final BoundedStore.Section<String, ResumableStream> kept;
  private final Clock clock;

  SessionStreams(BoundedStore store, Clock clock, Executor loop) {
    this.kept = store.newSection(clock, loop, ResumableStream::evicted);
    this.clock = clock;
  }

  /** Returns whether a client takes an event with no data, as it must from 2025-11-25 on. */
  static boolean takesPriming(ClientSession session) {
    return !session.claims().revision().isBefore(Revision.V2025_11_25);
  }

  /** Starts the response to a POST as a stream. */
  ResumableStream openForPost(Exchange exchange, ClientSession session, List<Json> requestIds) {
    ResumableStream stream =
        newStream(session, new EventId(EventId.newStream(session, Json.of(requestIds)), 0));
    stream.connect(exchange, 0);
    return stream;
  }

  /** Answers a GET: with the stream that {@code Last-Event-ID} names, or with a new one. */
  void get(Exchange exchange, ClientSession session) {
    String named = requireNonNullElse(exchange.header("last-event-id"), "");
    EventId last =
        EventId.parse(
            named.isEmpty()
                ? new EventId(EventId.newStream(session, Json.MISSING), 0).toString()
                : named,
            session);
    ResumableStream stream = last == null ? null : kept.get(last.stream());
    if (last != null && !last.isOfPost()) {
      listen(exchange, session, stream != null ? stream : newStream(session, last), last.number());
    } else if (last != null && last.number() == LAST_NUMBER) {
      exchange.respond(204, Json.MISSING); // The TypeScript client comes back after an error.
    } else if (last != null && stream != null) {
      stream.connect(exchange, last.number());
    } else if (last != null && !last.requestIds().isEmpty()) {
      // The official clients would keep waiting for their replies after an HTTP error.
      String eventId = new EventId(last.stream(), LAST_NUMBER).toString();
      exchange.openStream();
      last.requestIds().forEach(id -> exchange.sendEventWithId(eventId, replyIsGone(id).json()));
      exchange.end();
    } else {
      // Not 404, which would tell the client that its session has ended.
      exchange.refuse(
          400,
          "Last-Event-ID names no event that is kept for this session. Leave it out to open a new stream.");
    }
  }

  private ResumableStream newStream(ClientSession session, EventId start) {
    return new ResumableStream(start, takesPriming(session), kept, clock);
  }

  private static void listen(
      Exchange exchange, ClientSession session, ResumableStream stream, long after) {
    NotificationStream notifications =
        new NotificationStream() {
          @Override
          public void push(Message message) {
            stream.send(message);
          }

          @Override
          public void close() {
            stream.end();
          }
        };
    stream.connect(exchange, after);
    if (stream.isConnected()) {
      // The exchange also ends when the client resumes the stream before we have seen it drop.
      exchange.onEnd(() -> session.detachResumable(notifications));
      session.attach(notifications);
    }
  }

  private static Message replyIsGone(Json id) {
    return Message.error(
        id,
        ErrorCode.INTERNAL_ERROR,
        "The reply to this request is no longer kept: the gateway has restarted, or the client came back too late. The request may have run, so check its effect before you repeat it.");
  }
}
