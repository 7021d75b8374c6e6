package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event stream to a client, which may outlast its connection. Its events are kept in the {@link
 * BoundedStore}, and a GET with {@code Last-Event-ID} continues it.
 */
final class ResumableStream {
  /** How long events wait for a client that has lost its connection. */
  private static final Duration KEPT_FOR = Duration.ofMinutes(5);

  /** How long events are kept after they were written, since a write does not prove a receipt. */
  private static final Duration KEPT_AFTER_WRITING = Duration.ofMinutes(1);

  /** A client that is not back after this long is taken to be unable to answer questions. */
  private static final Duration GRACE = Duration.ofSeconds(15);

  private static final long RETRY_MILLIS = 1000;

  /** Older notifications are dropped. Requests and replies never are. */
  private static final int MAX_NOTIFICATIONS = 256;

  /** A smaller message is copied, since its id or token refers to the bytes of a whole request. */
  private static final int MAX_COPIED_SIZE = 64 << 10;

  private static final int EVENT_OVERHEAD_BYTES = 128;

  private record Event(long number, Json message, boolean isNotification) {
    long bytes() {
      return (long) message.size() + EVENT_OVERHEAD_BYTES;
    }
  }

  private final String name;
  private final boolean isOfPost;
  private final boolean isPrimed;
  private final BoundedStore.Section<String, ResumableStream> store;
  private final ResettableTimer graceEnd;
  private final Deque<Event> events = new ArrayDeque<>(2);
  private final List<Runnable> onLost = new ArrayList<>(0);

  /** Null until the stream has something to keep, and after its events were evicted. */
  private BoundedStore.Section<String, ResumableStream>.@Nullable Kept kept;

  /** Null while the client is not connected. */
  private @Nullable Exchange connection;

  private long lastNumber;
  private int notifications;
  private boolean ended;

  /** Whether events that the client may lack have been evicted, so that it cannot resume. */
  private boolean incomplete;

  /** {@code isPrimed} says whether the client takes an event that has an id and no data. */
  ResumableStream(
      EventId start,
      boolean isPrimed,
      BoundedStore.Section<String, ResumableStream> store,
      Clock clock) {
    this.name = start.stream();
    this.isOfPost = start.isOfPost();
    this.lastNumber = start.number();
    this.isPrimed = isPrimed;
    this.store = store;
    this.graceEnd = new ResettableTimer(clock, Runnable::run, this::lost);
  }

  /** Continues the stream on this exchange, after the event with this number. */
  void connect(Exchange exchange, long after) {
    Exchange old = connection;
    connection = exchange;
    if (old != null) {
      old.end();
    }
    graceEnd.clear();
    List<Event> due = events.stream().filter(event -> event.number > after).toList();
    if (ended && due.isEmpty()) {
      connection = null;
      exchange.respond(204, Json.MISSING); // This status tells a client not to reconnect.
      return;
    }
    exchange.onAbort(() -> disconnected(exchange));
    exchange.openStream();
    if (isPrimed) {
      exchange.sendPrimingEvent(idOf(Math.min(after, lastNumber)), RETRY_MILLIS);
    }
    due.forEach(event -> exchange.sendEventWithId(idOf(event.number), event.message));
    if (ended) {
      end();
    } else if (isOfPost) {
      keep(Setting.LONGEST);
    }
  }

  /** Sends a message, or keeps it for the client's return. Returns false if it can do neither. */
  boolean send(Message message) {
    boolean isNotification = !message.isRequest() && !message.isReply();
    if (connection == null
        ? !isResumable() || (message.isRequest() && !graceEnd.isSet())
        : isNotification && connection.isBacklogged()) {
      return false;
    }
    lastNumber++;
    if (connection != null) {
      connection.sendEventWithId(idOf(lastNumber), message.json());
      if (message.isReply() && kept != null) {
        kept.markDelivered(); // A copy of what was written must not displace another client's only
        // one.
      }
    }
    Json json = message.json();
    remember(
        new Event(
            lastNumber,
            json.size() <= MAX_COPIED_SIZE ? json.copy() : json.update("id", Json::copy),
            isNotification));
    return true;
  }

  /** Ends the stream. A client that has missed its last events can still fetch them. */
  void end() {
    Exchange last = connection;
    connection = null;
    ended = true;
    graceEnd.clear();
    onLost.clear();
    if (kept != null && isOfPost) {
      kept.keepFor(last == null ? KEPT_FOR : KEPT_AFTER_WRITING);
    } else if (kept != null) {
      kept.remove();
    }
    if (last != null) {
      last.end();
      if (kept != null) {
        kept.markDelivered();
      }
    }
  }

  /** Runs the action if the client loses its connection, and does not come back in time. */
  void onLost(Runnable action) {
    onLost.add(action);
  }

  boolean isConnected() {
    return connection != null;
  }

  void evicted() {
    kept = null;
    events.clear();
    notifications = 0;
    // A notification stream has nothing that the client waits for, so it simply begins again.
    incomplete = isOfPost || connection == null;
  }

  private boolean isResumable() {
    return !ended && !incomplete && (isPrimed || lastNumber > 0);
  }

  private void remember(Event event) {
    keep(isOfPost ? Setting.LONGEST : KEPT_FOR);
    if (kept == null) {
      return;
    }
    long added = event.bytes();
    events.add(event);
    if (event.isNotification && ++notifications > MAX_NOTIFICATIONS) {
      Event oldest = events.stream().filter(Event::isNotification).findFirst().orElseThrow();
      events.removeIf(each -> each.number == oldest.number);
      notifications--;
      added -= oldest.bytes();
    }
    kept.addBytes(added);
  }

  private void keep(Duration time) {
    if (kept == null && !incomplete) {
      kept = store.add(name, this, time);
      if (!isOfPost) {
        kept.markDelivered();
      }
    } else if (kept != null && !isOfPost && connection != null) {
      kept.keepFor(time);
    }
  }

  private void disconnected(Exchange exchange) {
    if (exchange != connection) {
      return;
    }
    connection = null;
    exchange.end();
    if (isOfPost && isResumable()) {
      graceEnd.scheduleIn(GRACE);
    } else {
      lost();
    }
  }

  private void lost() {
    List.copyOf(onLost).forEach(Runnable::run);
  }

  private String idOf(long number) {
    return new EventId(name, number).toString();
  }
}
