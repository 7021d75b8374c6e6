package io.mcpvisor.internal.registry;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Lease;
import io.mcpvisor.internal.registry.WorkspaceResolver.Workspace;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.supervision.Supervisor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One session's leases on instances, and its view, in which each instance replaces its stand-in.
 * {@link ConfiguredServer} defines these terms.
 */
final class SessionInstances implements DisconnectWatcher.Processes {
  private final ServerRegistry registry;

  /** Null for a workspace session, which clients with no session of their own share. */
  private final @Nullable ExclusiveClient client;

  private final Map<ConfiguredServer, Lease> leases = new HashMap<>();
  private @Nullable ServerView commonView;
  private @Nullable ServerView ownView;
  private boolean released;
  private @Nullable Workspace workspace;
  private Json roots = Json.MISSING;

  SessionInstances(ServerRegistry registry, @Nullable ExclusiveClient client) {
    this.registry = registry;
    this.client = client;
  }

  /**
   * Sets the session's workspace and roots. If the workspace has changed, this releases the
   * instances of the old one. A running session-scoped process is kept, and is told the new roots.
   */
  void moveTo(@Nullable Workspace folder, Json clientRoots) {
    Json current =
        clientRoots.isArray() && !clientRoots.items().isEmpty()
            ? clientRoots
            : folder == null ? Json.MISSING : folder.asRoots();
    if (Objects.equals(folder, workspace) && current.equals(roots)) {
      return;
    }
    for (ConfiguredServer configured : List.copyOf(leases.keySet())) {
      Supervisor server = requireNonNull(leases.get(configured)).server();
      boolean followsWorkspace =
          configured.scope() == Scope.WORKSPACE || server.status().state() == ServerState.IDLE;
      if (followsWorkspace && !Objects.equals(folder, workspace)) {
        configured.release(requireNonNull(leases.remove(configured)));
      } else if (configured.scope() == Scope.SESSION) {
        server.setRoots(current);
      }
    }
    workspace = folder;
    roots = current;
  }

  /**
   * Returns the session's instance of a server, leasing it on first use. Returns the primary if the
   * server is shared or the session can have no instance.
   */
  Upstream instanceOf(Upstream primary) {
    ConfiguredServer configured = registry.get(primary.name());
    if (configured == null || configured.primary() != primary || released) {
      return primary;
    }
    Object sharedBy = configured.scope() == Scope.SESSION ? client : workspace;
    if (configured.isShared()
        || sharedBy == null
        || (workspace == null && configured.definition().needsWorkspace())) {
      return configured.primary();
    }
    return leases
        .computeIfAbsent(
            configured,
            unused -> {
              Lease lease =
                  configured.lease(
                      sharedBy,
                      workspace == null ? null : workspace.path(),
                      sharedBy == client ? client : null);
              // A workspace's process serves many clients, so its only root is the workspace.
              lease
                  .server()
                  .setRoots(sharedBy instanceof Workspace folder ? folder.asRoots() : roots);
              return lease;
            })
        .server();
  }

  /** {@code common} is a view of the supervisors that the client shares with others. */
  ServerView viewOf(ServerView common) {
    if (ownView == null || common != commonView) {
      commonView = common;
      ownView = common.with(this::instanceOf);
    }
    return ownView;
  }

  /** Gives up the leases on retired entries, whose processes stop when their calls have ended. */
  void forgetRetired() {
    leases
        .entrySet()
        .removeIf(
            held -> {
              boolean retired = registry.get(held.getKey().name()) != held.getKey();
              if (retired) {
                held.getKey().releaseWhenGone(held.getValue());
              }
              return retired;
            });
  }

  Stream<Supervisor> held() {
    return leases.values().stream().map(Lease::server);
  }

  @Override
  public void delayOtherStartsUntil(CompletableFuture<?> done) {
    leases.forEach((configured, lease) -> configured.delayOtherStarts(lease.server(), done));
  }

  /**
   * Stops only the session-scoped processes, because the next client in the folder can use the
   * others.
   */
  @Override
  public CompletableFuture<?> stop() {
    return CompletableFuture.allOf(
        leases.entrySet().stream()
            .filter(held -> held.getKey().scope() == Scope.SESSION)
            .map(held -> held.getValue().server().stop("its client has gone"))
            .toArray(CompletableFuture<?>[]::new));
  }

  /**
   * Releases all leases. Completes, on any thread, when the processes that nobody else holds are
   * gone.
   */
  CompletableFuture<?> release() {
    released = true;
    CompletableFuture<?>[] ends =
        leases.entrySet().stream()
            .map(held -> held.getKey().release(held.getValue()))
            .toArray(CompletableFuture<?>[]::new);
    leases.clear();
    return CompletableFuture.allOf(ends);
  }
}
