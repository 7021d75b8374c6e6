package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.client.ServerLog;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import java.util.Set;

/**
 * Receives a supervisor's events. It is called under the supervisor's lock, so it must not block,
 * call a supervisor, or run a user's code.
 */
public interface SupervisorListener extends ServerLog {
  void changed(StateTransition transition);

  /**
   * Passes on a notification of a shared server that mcpvisor does not know, and that belongs to no
   * call. Returns whether this listener delivers such notifications.
   */
  default boolean notified(Supervisor server, Message notification) {
    return false;
  }

  /** Reports a new catalog. {@code lists} names the lists in which clients would see a change. */
  void catalogChanged(Supervisor server, Set<ListKind> lists);
}
