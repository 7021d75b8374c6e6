package io.mcpvisor.internal.transport;

import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.Message;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Answers the requests of one POST. The answer is plain JSON if it can be. It becomes an event
 * stream when something must go ahead of a reply, or when a silent connection might be dropped.
 */
final class PostResponder implements Responder {
  private static final long SILENCE_MILLIS = 10_000;

  /** The code that the Language Server Protocol has for it; MCP has none. */
  private static final int CANCELLED = -32800;

  private final Exchange exchange;
  private final boolean isBatch;
  private final boolean mayStream;
  private final List<Json> held = new ArrayList<>(1);
  private final Clock.@Nullable Timer silence;
  private int open;

  PostResponder(Exchange exchange, PostBody body, Clock clock) {
    this.exchange = exchange;
    this.isBatch = body.isBatch();
    this.open = body.requests();
    this.mayStream = exchange.accepts("text/event-stream");
    this.silence = mayStream && open > 0 ? clock.schedule(SILENCE_MILLIS, this::stream) : null;
  }

  @Override
  public boolean send(Message message) {
    if (!mayStream || exchange.isAborted() || (exchange.isBacklogged() && !message.isRequest())) {
      return false;
    }
    stream();
    exchange.sendEvent(message.json());
    return true;
  }

  @Override
  public void reply(Message reply) {
    held.add(reply.json());
    boolean takesJson =
        !mayStream || exchange.accepts("application/json") || exchange.accepts("*/*");
    // A batch streams if it may, so that its replies do not pile up in memory.
    if (exchange.isStreaming()
        || !takesJson
        || (isBatch && mayStream && reply.json().size() > 64 << 10)) {
      stream();
    }
    endOne();
  }

  @Override
  public void drop(Json id) {
    if (mayStream) {
      stream();
    } else {
      held.add(Message.error(id, CANCELLED, "The request was cancelled.").json());
    }
    endOne();
  }

  @Override
  public void onDisconnect(Runnable action) {
    exchange.onAbort(action);
  }

  private void stream() {
    exchange.openStream();
    held.forEach(exchange::sendEvent);
    held.clear();
  }

  private void endOne() {
    if (--open > 0) {
      return;
    }
    if (silence != null) {
      silence.cancel();
    }
    if (held.isEmpty()) {
      exchange.end();
    } else {
      exchange.respond(200, isBatch ? Json.of(held) : held.get(0));
    }
  }
}
