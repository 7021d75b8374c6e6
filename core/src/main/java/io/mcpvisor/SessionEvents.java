package io.mcpvisor;

import io.mcpvisor.internal.concurrent.CallbackQueue;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Passes one session's events to the log and to its listeners. Thread-safe, and never blocks. */
final class SessionEvents {
  final List<McpListener> listeners = new CopyOnWriteArrayList<>();
  final List<Consumer<StateEvent>> stateListeners = new CopyOnWriteArrayList<>();
  private final PoolRuntime runtime;
  private final CallbackQueue queue;

  SessionEvents(PoolRuntime runtime) {
    this.runtime = runtime;
    this.queue = runtime.newCallbackQueue();
  }

  void stateChanged(StateEvent event) {
    Level level =
        event.to().isFault()
            ? Level.WARNING
            : event.from().isFault() && event.to() == ServerState.READY ? Level.INFO : Level.DEBUG;
    runtime.log(level, event.server(), event.from() + " -> " + event.to() + ": " + event.cause());
    stateListeners.forEach(listener -> queue.offer(() -> listener.accept(event)));
    tell(listener -> listener.stateChanged(event));
  }

  void printed(String server, String line) {
    runtime.log(Level.DEBUG, server, "| " + line);
    tell(listener -> listener.logged(server, line));
  }

  void follow(String server, String tool, CompletableFuture<ToolResult> call) {
    if (!listeners.isEmpty()) {
      long start = System.nanoTime();
      call.whenComplete(
          (result, failure) -> {
            Duration duration = Duration.ofNanos(System.nanoTime() - start);
            tell(listener -> listener.callEnded(server, tool, duration, result, failure));
          });
    }
  }

  void tell(Consumer<McpListener> event) {
    listeners.forEach(listener -> queue.offer(() -> event.accept(listener)));
  }
}
