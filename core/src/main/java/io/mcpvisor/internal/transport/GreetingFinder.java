package io.mcpvisor.internal.transport;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes on the events of a local process, and reports each handshake request that succeeds. The
 * reported request has the id of the first one, since the next handshake will begin with it.
 */
final class GreetingFinder implements Transport.Listener {
  private final Transport.Listener next;
  private final Consumer<Message> onGreeting;
  private final Map<Json, Message> unanswered = new ConcurrentHashMap<>();
  private volatile Json firstId = Json.MISSING;

  /** Whether the handshake is over. Later on, server/discover serves as a probe. */
  private volatile boolean isOver;

  private volatile boolean closed;
  private final AtomicLong heard = new AtomicLong();

  GreetingFinder(Transport.Listener next, Consumer<Message> onGreeting) {
    this.next = next;
    this.onGreeting = onGreeting;
  }

  long messagesHeard() {
    return heard.get();
  }

  boolean isClosed() {
    return closed;
  }

  void sent(Message message) {
    if (firstId.isMissing()) {
      firstId = message.id();
    }
    if (message.is("notifications/initialized") || (message.isRequest() && !isGreeting(message))) {
      isOver = true;
    } else if (!isOver && message.isRequest()) {
      unanswered.put(message.id(), message);
    }
  }

  @Override
  public void received(Message message, long relatedRequest) {
    heard.incrementAndGet();
    Message request =
        message.isReply() && !unanswered.isEmpty() ? unanswered.remove(message.id()) : null;
    if (request != null && !isOver && !message.isError()) {
      onGreeting.accept(request.withId(firstId));
    }
    next.received(message, relatedRequest);
  }

  @Override
  public void opened(@Nullable Long pid) {
    next.opened(pid);
  }

  @Override
  public void lost(long request, RequestFailure failure) {
    next.lost(request, failure);
  }

  @Override
  public void printed(String line) {
    next.printed(line);
  }

  @Override
  public void warned(String warning) {
    next.warned(warning);
  }

  @Override
  public void onMemorySample(long bytes) {
    next.onMemorySample(bytes);
  }

  @Override
  public void closed(FailureCause cause) {
    closed = true;
    next.closed(cause);
  }

  @Override
  public void gone() {
    next.gone();
  }

  private static boolean isGreeting(Message request) {
    return request.is("initialize") || request.is("server/discover");
  }
}
