package io.mcpvisor.internal.call;

import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import java.util.concurrent.CompletableFuture;

/**
 * Receives the events of one call, and must not block. An {@link Upstream} calls it under the
 * supervisor's lock. The pipeline calls it outside that lock, on {@link CallRequest#executor}.
 */
public interface CallListener {
  /** Reports the server that the request is for, and that server's name for the tool. */
  default void routed(String server, String tool) {}

  default void reached(Stage stage) {}

  /**
   * Passes on progress, with the caller's own token, or another notification that the call caused.
   */
  default void notified(Message notification) {}

  /**
   * Passes on a request that the server sent because of this call.
   *
   * @param answer takes the reply, with any id; it is cancelled if the server no longer wants one
   */
  default void asked(Message request, CompletableFuture<Message> answer) {}

  /** Reports that the server runs the call as a task. The outcome is that of the whole task. */
  default void taskStarted(Task task, TaskHandle handle) {}

  /** Reports the state of the call's task. The outcome follows a terminal state. */
  default void taskChanged(Task task) {}

  /** Reports that a process received the call, and will give no result for it. */
  default void interrupted(Generation generation) {}

  /** Returns false once the caller has lost its connection for good, although the call goes on. */
  default boolean isConnected() {
    return true;
  }

  /** Reports the outcome, exactly once. Only the end of a URL elicitation may be notified later. */
  void ended(Outcome outcome);
}
