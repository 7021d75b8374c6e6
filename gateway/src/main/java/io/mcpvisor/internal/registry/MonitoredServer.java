package io.mcpvisor.internal.registry;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.settings.Settings;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A configured or attached server, as the status, the dashboard and the alerts see it. */
public interface MonitoredServer {
  /** Orders statuses from least to most important: not running, starting, ready, at fault. */
  Comparator<Status> URGENCY =
      Comparator.comparingInt(
          status ->
              status.state().isFault()
                  ? 3
                  : status.state() == ServerState.READY
                      ? 2
                      : status.state() == ServerState.STARTING ? 1 : 0);

  String name();

  /** Returns the client that attached the server, or null for a configured server. */
  default @Nullable ClientOrigin origin() {
    return null;
  }

  Settings settings();

  /** Returns the most important status among its processes, by {@link #URGENCY}. */
  Status status();

  /** Returns the status of each of its supervisors, including those with no running process. */
  List<Status> statuses();

  /** Returns the catalog as clients see it. */
  Catalog catalog();

  /** Returns the catalog with the tools that are switched off or withheld. */
  Catalog wholeCatalog();

  /** Returns how many processes, or sessions with a remote server, exist now. */
  long processes();

  /** Returns whether a process or a session exists. One that waits for its start has neither. */
  static boolean hasInstance(Status status) {
    return status.pid() != null
        || status.state() == ServerState.READY
        || status.state() == ServerState.UNRESPONSIVE;
  }

  /** Restarts all of its processes. Completes on any thread. */
  CompletableFuture<Status> restart();

  /** Returns a key that is equal for servers that share their processes. */
  default Object processKey() {
    return this;
  }
}
