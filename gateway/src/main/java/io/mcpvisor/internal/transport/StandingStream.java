package io.mcpvisor.internal.transport;

import io.mcpvisor.internal.dispatch.Outlet;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.wire.Message;

/** An event stream that a session holds open. */
record StandingStream(Exchange exchange) implements Outlet {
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
