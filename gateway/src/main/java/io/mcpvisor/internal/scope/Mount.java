package io.mcpvisor.internal.scope;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.home.SavedCatalogs;
import io.mcpvisor.internal.pool.Lease;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.Observer;
import io.mcpvisor.internal.supervision.Status;
import io.mcpvisor.internal.supervision.Supervisor;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the config, and its processes. A server that is not shared has one for each session
 * or workspace. Clients who have neither see a stand-in, which lists the server's tools and fails
 * each call with the cure.
 */
public final class Mount {
  private static final String NEEDS_WORKSPACE =
      "it runs once for each workspace, and this client has none. Add ?workspace= and the absolute path of a folder that exists to the gateway's URL, or let the client offer a root";
  private static final String NEEDS_SESSION =
      "it runs once for each session, and this client keeps none. Name one with the header Mcpvisor-Session, or with ?session= in the gateway's URL";

  private final ServerDefinition definition;
  private final Pool pool;
  private final Observer observer;
  private final SavedCatalogs catalogs;
  private final Supervisor front;

  /** Each process that is not shared, and how many sessions hold it. */
  private final Map<Supervisor, Integer> instances = new LinkedHashMap<>();

  /** Starts the server if it is shared and not lazy. */
  public Mount(ServerDefinition definition, Pool pool, SavedCatalogs catalogs, Observer observer) {
    this.definition = definition;
    this.pool = pool;
    this.observer = observer;
    this.catalogs = catalogs;
    Endpoint standIn =
        new Endpoint.Invalid(definition.scope() == Scope.SESSION ? NEEDS_SESSION : NEEDS_WORKSPACE);
    // Two entries are two servers even if they are alike, so the name is part of who shares.
    this.front =
        pool.lease(
                isShared() ? definition : definition.at(standIn),
                name(),
                catalogs.load(definition),
                observer)
            .server();
    if (!definition.settings().get(Setting.LAZY)) {
      front.start();
    }
  }

  public String name() {
    return definition.name();
  }

  public Settings settings() {
    return definition.settings();
  }

  /** The shared server, or the stand-in. */
  public Supervisor front() {
    return front;
  }

  /** For a server that is not shared: that of the process that most needs a look. */
  public Status status() {
    if (isShared()) {
      return front.status();
    }
    Status none =
        new Status(name(), ServerState.IDLE, front.status().since(), null, 0, null, false, null);
    return instances.keySet().stream()
        .map(Supervisor::status)
        .max(Comparator.comparingInt(Mount::urgency))
        .orElse(none);
  }

  public long processes() {
    return running().size();
  }

  /** Restarts every process of it. Completes on any thread. */
  public CompletableFuture<Status> restart() {
    if (isShared()) {
      return front.restart();
    }
    return running().stream()
        .map(Supervisor::restart)
        .reduce((one, other) -> one.thenCombine(other, (a, b) -> urgency(a) >= urgency(b) ? a : b))
        .orElse(CompletableFuture.completedFuture(status()));
  }

  /** A server that cannot run at all has one state for everyone. */
  boolean isShared() {
    return definition.scope() == Scope.SHARED
        || definition.endpoint() instanceof Endpoint.Invalid
        || settings().get(Setting.DISABLED);
  }

  Scope scope() {
    return definition.scope();
  }

  /** The process of a session or of a workspace. It starts on first use. */
  Lease lease(Object sharedBy, @Nullable Path workspace) {
    Lease lease =
        pool.lease(
            workspace == null ? definition : definition.in(workspace),
            List.of(name(), sharedBy),
            front.catalog(),
            observer);
    instances.merge(lease.server(), 1, Integer::sum);
    return lease;
  }

  void release(Lease lease) {
    instances.computeIfPresent(lease.server(), (unused, count) -> count == 1 ? null : count - 1);
    lease.release();
  }

  /** Lets the next process list at once what this one has. Its resources are its owner's alone. */
  void learnFrom(Supervisor instance) {
    if (instances.containsKey(instance)) {
      Catalog common = instance.catalog().withoutResources();
      front.remember(common);
      catalogs.save(definition, common);
    }
  }

  private List<Supervisor> running() {
    return (isShared() ? Stream.of(front) : instances.keySet().stream())
        .filter(
            server ->
                !Set.of(ServerState.IDLE, ServerState.DISABLED, ServerState.INVALID)
                    .contains(server.status().state()))
        .toList();
  }

  private static int urgency(Status status) {
    ServerState state = status.state();
    return state.isFault()
        ? 3
        : state == ServerState.READY ? 2 : state == ServerState.STARTING ? 1 : 0;
  }
}
