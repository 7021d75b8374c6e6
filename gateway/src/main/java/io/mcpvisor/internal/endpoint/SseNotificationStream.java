package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.dispatch.NotificationStream;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.protocol.Message;

/** The one event stream of a session on HTTP with SSE. */
record SseNotificationStream(Exchange exchange) implements NotificationStream {
  @Override
  public void push(Message message) {
    if (!exchange.isBacklogged() || message.isRequest() || message.isReply()) {
      exchange.sendEvent(message.json());
    }
  }

  @Override
  public void close() {
    exchange.end();
  }
}
