package io.mcpvisor.internal.call;

import io.mcpvisor.internal.protocol.Message;
import java.util.concurrent.CompletableFuture;

/**
 * Lets a caller act on a task. Each future completes after the {@link CallListener} has been given
 * the state that follows, but may take for ever if the server is silent. Thread-safe.
 */
public interface TaskHandle {
  /** Asks the server for the task's state. */
  CompletableFuture<Void> refresh();

  /** Says that the caller waits for the result. An older server sends its requests only then. */
  void awaitResult();

  /** Returns whether the server takes the answers to its requests in {@code tasks/update}. */
  boolean takesUpdates();

  /** Sends {@code tasks/update} or {@code tasks/cancel}, and completes with the server's reply. */
  CompletableFuture<Message> send(Message request);

  /** Lets the task go on at the server when its call is cancelled. */
  void leaveRunning();
}
