package io.mcpvisor.internal.registry;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.pool.Lease;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.SavedCatalogs;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the config, and its supervisors.
 *
 * <ul>
 *   <li>The <i>primary</i> is the supervisor that views list. For a shared server it runs the one
 *       process.
 *   <li>A server that is not shared has an <i>instance</i>, with its own supervisor, for each
 *       session or workspace. A session keeps an instance alive by holding a <i>lease</i> on it.
 *   <li>The primary of such a server is a <i>stand-in</i> that never runs. A client with no session
 *       or workspace gets it. It lists the server's tools, and fails each call with a hint.
 *   <li>A shared remote server with clients of both eras has a <i>second</i> supervisor, so that
 *       each client is served in its own. That takes no second process.
 *   <li>An entry is <i>retired</i> when a new config replaces or removes it. Its running calls get
 *       time to finish, and then its processes stop.
 * </ul>
 */
public final class ConfiguredServer implements MonitoredServer {
  private static final String NEEDS_WORKSPACE =
      "it runs once for each workspace, and this client has none. Add ?workspace= and the absolute path of a folder that exists to the gateway's URL, or let the client offer a root. With a token, the folder must be within the setting workspaces";
  private static final String NEEDS_BOTH =
      "it runs once for each session and in that one's workspace, and this client lacks one of them. Add ?workspace= with an absolute path to the gateway's URL, and &session= with a name if the client keeps no session. With a token, the folder must be within the setting workspaces";
  private static final String NEEDS_SESSION =
      "it runs once for each session, and this client keeps none. Name one with the header Mcpvisor-Session, or with ?session= in the gateway's URL";

  /** How long the running calls of a retired entry get to finish. */
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(20);

  /**
   * The definition at creation. The pool finds leases by it, so it must not follow later changes.
   */
  private final ServerDefinition original;

  private final CompletableFuture<?> predecessorGone;
  private final Lease primaryLease;
  private ServerDefinition definition;
  private CompletableFuture<?> retired = new CompletableFuture<>();
  private long restartsOfReleasedInstances;

  private @Nullable Lease secondLease;

  /** Keeps the spare of the latest session's server, so that the next session finds it. */
  private Transport.@Nullable Launcher keptSpare;

  private final CatalogsByClient catalogsByClient = new CatalogsByClient();

  private final Pool pool;
  private final SupervisorListener listener;
  private final SavedCatalogs catalogs;
  private final Supervisor primary;

  /** The number of leases on each instance. */
  private final Map<Supervisor, Integer> instances = new LinkedHashMap<>();

  /**
   * The exits of sessions' processes that are stopping, or will stop unless their client returns.
   */
  private final List<CompletableFuture<?>> expectedExits = new ArrayList<>();

  /** Starts the server if it is shared and not lazy. */
  ConfiguredServer(
      ServerDefinition definition,
      Catalog known,
      CompletableFuture<?> predecessorGone,
      Pool pool,
      SavedCatalogs catalogs,
      SupervisorListener listener) {
    this.original = definition;
    this.definition = definition;
    this.predecessorGone = predecessorGone;
    this.pool = pool;
    this.listener = listener;
    this.catalogs = catalogs;
    Endpoint standIn =
        new Endpoint.Invalid(
            definition.scope() == Scope.WORKSPACE
                ? NEEDS_WORKSPACE
                : definition.needsWorkspace() ? NEEDS_BOTH : NEEDS_SESSION);
    // The key is this object, so that two entries never share a process even if they are equal.
    this.primaryLease = hold(isShared() ? definition : definition.at(standIn), this, known);
    this.primary = primaryLease.server();
    if (!definition.settings().get(Setting.LAZY)) {
      primary.start();
    }
  }

  @Override
  public String name() {
    return definition.name();
  }

  public ServerDefinition definition() {
    return definition;
  }

  @Override
  public Settings settings() {
    return definition.settings();
  }

  /** Returns the shared server's supervisor, or the stand-in. */
  public Supervisor primary() {
    return primary;
  }

  /**
   * Returns whether clients of different eras may get different supervisors from {@link
   * #sharedWith}.
   */
  boolean maySplitByEra() {
    return isShared()
        && definition.isRemote()
        && !settings().has(Setting.PROTOCOL_VERSION)
        && !settings().get(Setting.DISABLED);
  }

  /** Returns the supervisor that the clients of one era share. */
  Supervisor sharedWith(boolean stateless) {
    if (!maySplitByEra() || speaksOneEra(primary)) {
      return primary;
    } else if (!primary.hasClientOf(!stateless) && secondLease == null) {
      primary.noteClient(stateless);
      return primary;
    } else if (primary.hasClientOf(stateless)) {
      return primary;
    } else if (secondLease == null) {
      secondLease = hold(original, List.of(this, stateless), primary.wholeCatalog());
      secondLease.server().noteClient(stateless);
      secondLease.server().start();
    }
    Supervisor second = secondLease.server();
    if (!speaksOneEra(second)) {
      return second;
    } else if (second.status().state() == ServerState.READY && !second.hasSubscriptions()) {
      second.closeWhenQuiet("it speaks only one era, so one session serves all", DRAIN_TIMEOUT);
    }
    return primary;
  }

  @Override
  public Catalog catalog() {
    return primary.catalog();
  }

  @Override
  public Catalog wholeCatalog() {
    return primary.wholeCatalog();
  }

  @Override
  public Status status() {
    if (isShared() && secondLease == null) {
      return primary.status();
    }
    Status none =
        new Status(name(), ServerState.IDLE, primary.status().since(), null, 0, null, false, null);
    return supervisors().map(Supervisor::status).max(URGENCY).orElse(none);
  }

  @Override
  public List<Status> statuses() {
    return supervisors().map(Supervisor::status).toList();
  }

  /** Returns the restarts of all instances, including those that have been released. */
  public long restarts() {
    return restartsOfReleasedInstances + statuses().stream().mapToLong(Status::restarts).sum();
  }

  @Override
  public long processes() {
    return statuses().stream().filter(MonitoredServer::hasInstance).count();
  }

  @Override
  public CompletableFuture<Status> restart() {
    if (keptSpare != null) {
      keptSpare.discardSpare();
    }
    return (isShared() ? supervisors() : running().stream())
        .map(Supervisor::restart)
        .reduce((one, other) -> one.thenCombine(other, BinaryOperator.maxBy(URGENCY)))
        .orElse(CompletableFuture.completedFuture(status()));
  }

  /** Switches to a changed definition if that needs no restart, and returns whether it did. */
  boolean adopt(ServerDefinition changed) {
    if (!definition.runsAs(changed)) {
      return false;
    }
    boolean wasLazy = settings().get(Setting.LAZY);
    definition = changed;
    all().forEach(server -> server.reconfigure(changed.settings()));
    if (keptSpare != null) {
      keptSpare.reconfigure(changed.settings());
    }
    if (wasLazy && !settings().get(Setting.LAZY)) {
      primary.start();
    }
    return true;
  }

  /**
   * Retires the entry. Completes, on any thread, when its calls have ended and its processes are
   * gone.
   */
  CompletableFuture<?> retire(String why) {
    keepSpare(null);
    Stream<CompletableFuture<Void>> ends =
        all().map(server -> server.closeWhenQuiet(why, DRAIN_TIMEOUT));
    CompletableFuture<?> gone = CompletableFuture.allOf(ends.toArray(CompletableFuture<?>[]::new));
    retired = gone;
    releaseWhenGone(primaryLease);
    if (secondLease != null) {
      releaseWhenGone(secondLease);
    }
    return gone;
  }

  /**
   * Releases a lease on a retired entry. It waits for the processes, so that no call is cut short.
   */
  void releaseWhenGone(Lease lease) {
    retired.thenRun(() -> pool.clock().schedule(0, lease::release));
  }

  /** Returns whether all clients use the primary. They do for a disabled or invalid server too. */
  boolean isShared() {
    return definition.scope() == Scope.SHARED
        || definition.endpoint() instanceof Endpoint.Invalid
        || settings().get(Setting.DISABLED);
  }

  Scope scope() {
    return definition.scope();
  }

  /**
   * Leases the instance of a session or workspace. Its process starts on first use.
   *
   * @param client null for a workspace's instance, which several clients may share
   */
  Lease lease(Object sharedBy, @Nullable Path workspace, @Nullable ExclusiveClient client) {
    ServerDefinition server = workspace == null ? original : original.in(workspace);
    Catalog last = primary.wholeCatalog();
    Catalog known =
        client == null
            ? last
            : catalogsByClient.find(client.offer().listKey(workspace != null), last);
    Lease lease = hold(server, List.of(this, sharedBy), known);
    if (client != null) {
      lease.server().setExclusiveClient(client);
    }
    if (scope() == Scope.SESSION && settings().get(Setting.SPARE)) {
      keepSpare(pool.spareOf(server, listener));
    }
    instances.merge(lease.server(), 1, Integer::sum);
    expectedExits.removeIf(CompletableFuture::isDone);
    expectedExits.forEach(lease.server()::startAfter);
    return lease;
  }

  /**
   * Releases a lease. Completes, on any thread, when the process is gone, or at once if others
   * still hold it.
   */
  CompletableFuture<?> release(Lease lease) {
    CompletableFuture<Void> gone = new CompletableFuture<>();
    delayOtherStarts(lease.server(), gone);
    if (instances.computeIfPresent(lease.server(), (unused, count) -> count == 1 ? null : count - 1)
        == null) {
      restartsOfReleasedInstances += lease.server().status().restarts();
    }
    lease.release().thenRun(() -> gone.complete(null));
    return gone;
  }

  /**
   * Makes other sessions' new processes wait for one that is about to end, because it may hold a
   * lock or a port that they need.
   */
  void delayOtherStarts(Supervisor ending, CompletableFuture<?> done) {
    if (scope() != Scope.SESSION || isIdle(ending)) {
      return;
    }
    // A process that not even SIGKILL ends must not hold up every other session.
    CompletableFuture<?> exit = done.copy();
    long limit = DisconnectWatcher.GRACE.toMillis() + 2 * settings().millis(Setting.STOP_TIMEOUT);
    Clock.Timer timeout = pool.clock().schedule(limit, () -> exit.complete(null));
    exit.thenRun(timeout::cancel);
    expectedExits.removeIf(CompletableFuture::isDone);
    expectedExits.add(exit);
    instances.keySet().stream()
        .filter(ConfiguredServer::isIdle)
        .forEach(other -> other.startAfter(exit));
  }

  /**
   * Copies an instance's catalog to the stand-in, so that later clients can list with no start.
   * Resources are left out, because they are private to the instance's client.
   */
  void copyCatalogFrom(Supervisor instance) {
    if (instances.containsKey(instance) && instance.wholeCatalog().handshakeResult() != null) {
      Catalog common = instance.catalogToSave().withoutResources();
      HandshakeResult handshakeResult = common.handshakeResult();
      if (handshakeResult != null
          && !instance.definition().endpoint().equals(original.endpoint())) {
        // That text may mention the instance's workspace.
        common = common.with(handshakeResult.withoutFreeText());
      }
      catalogsByClient.add(common);
      primary.remember(common);
      catalogs.save(definition, common);
    }
  }

  private void keepSpare(Transport.@Nullable Launcher next) {
    if (next != null) {
      next.setWanted(true);
    }
    if (keptSpare != null) {
      keptSpare.setWanted(false);
    }
    keptSpare = next;
  }

  private Lease hold(ServerDefinition server, Object sharedBy, Catalog known) {
    Lease lease = pool.lease(server, sharedBy, known, listener);
    lease.server().reconfigure(settings());
    lease.server().declareApps();
    if (!predecessorGone.isDone()) {
      lease.server().startAfter(predecessorGone);
    }
    return lease;
  }

  private Stream<Supervisor> all() {
    return Stream.of(
            Stream.of(primary),
            Stream.ofNullable(secondLease).map(Lease::server),
            instances.keySet().stream())
        .flatMap(some -> some);
  }

  private Stream<Supervisor> supervisors() {
    return isShared()
        ? all().filter(server -> server == primary || !speaksOneEra(server))
        : instances.keySet().stream();
  }

  private static boolean speaksOneEra(Supervisor server) {
    HandshakeResult handshake = server.catalog().handshakeResult();
    return handshake != null && handshake.otherEraRefused();
  }

  private List<Supervisor> running() {
    return supervisors()
        .filter(
            server ->
                !Set.of(ServerState.IDLE, ServerState.DISABLED, ServerState.INVALID)
                    .contains(server.status().state()))
        .toList();
  }

  private static boolean isIdle(Supervisor server) {
    return server.status().state() == ServerState.IDLE;
  }
}
