package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.wire.Message;

/** A stream on which a client hears what belongs to none of its requests. */
public interface Outlet {
  void push(Message message);

  void close();
}
