package io.mcpvisor.internal.pool;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.SystemClock;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.StartQueue;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.transport.Transport;
import io.mcpvisor.internal.transport.http.PlainHttpClient;
import io.mcpvisor.internal.transport.http.RemoteLauncher;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import io.mcpvisor.internal.transport.stdio.StdioLauncher;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The servers of one program, which is the gateway or an application that uses the library. A
 * process is identified by its endpoint, its settings and who shares it, never by its name. It runs
 * for as long as it has a lease. Thread-safe.
 */
public final class Pool {
  private record Key(Endpoint endpoint, Settings settings, Object sharedBy) {}

  private record LeasedServer(Supervisor server, ListenerSet listeners, AtomicReference<Key> key) {}

  /** A usual config starts all at once, as it would in a client. */
  private static final int MIN_PARALLEL_STARTS = 8;

  private final SystemClock clock = new SystemClock();
  private final MemoryBudgets memory = MemoryBudgets.belowHeap();
  private final StdioLauncher stdio;
  private final Spares spares = new Spares(clock);
  private final StartQueue localStarts;
  private final RemoteLauncher remote;
  private final Transport.Launcher toRemote;
  private final Pins.Source pins;

  @GuardedBy("this")
  private final Map<Key, LeasedServer> leased = new HashMap<>();

  @GuardedBy("this")
  private final Map<Key, CompletableFuture<Void>> stopping = new HashMap<>();

  @GuardedBy("this")
  private long longestStop;

  @GuardedBy("this")
  private boolean closed;

  private final CompletableFuture<Void> allGone = new CompletableFuture<>();

  /**
   * Creates a pool, and starts no server yet.
   *
   * @param environment the variables that servers inherit
   */
  public Pool(Settings limits, Map<String, String> environment) {
    this(limits, environment, remote -> remote, Pins.Source.NONE, ServerGuard.NONE);
  }

  /** Creates a pool in which {@code wrapRemote} wraps the launcher of remote connections. */
  public Pool(
      Settings limits,
      Map<String, String> environment,
      Function<RemoteLauncher, Transport.Launcher> wrapRemote,
      Pins.Source pins,
      ServerGuard guard) {
    this.pins = pins;
    environment = Platform.variables(environment);
    this.stdio = new StdioLauncher(ProcessTrees.ofThisSystem(), environment, memory, guard);
    guard.onChange(this::restart);
    this.localStarts =
        new StartQueue(
            limits, Math.max(MIN_PARALLEL_STARTS, 2 * Runtime.getRuntime().availableProcessors()));
    this.remote = new RemoteLauncher(environment, memory, clock);
    this.toRemote = wrapRemote.apply(remote);
  }

  public MemoryBudgets memory() {
    return memory;
  }

  public PlainHttpClient web() {
    return new PlainHttpClient(remote);
  }

  public Clock clock() {
    return clock;
  }

  /**
   * Returns a lease on a server. The server is idle if it had no lease before.
   *
   * @param sharedBy equal for all callers that may share the process
   * @param saved the server's catalog from an earlier run
   * @throws IllegalStateException if the pool is closed
   */
  public Lease lease(
      ServerDefinition definition, Object sharedBy, Catalog saved, SupervisorListener listener) {
    return lease(
        definition,
        definition.isRemote() ? toRemote : stdio,
        sharedBy,
        saved,
        pins.of(definition, false),
        listener);
  }

  /** Returns a lease on a server that has a transport of its own. */
  public Lease lease(
      ServerDefinition definition,
      Transport.Launcher launcher,
      Object sharedBy,
      SupervisorListener listener) {
    return lease(definition, launcher, sharedBy, Catalog.UNKNOWN, Pins.NONE, listener);
  }

  /**
   * Gives a server other settings without a restart. Returns false if anyone else has a lease on
   * it, or on one with those settings.
   */
  public boolean reconfigure(Lease lease, Settings settings) {
    synchronized (this) {
      Key key = keyOf(lease.server());
      if (key == null
          || !requireNonNull(leased.get(key)).listeners.hasOneLease()
          || leased.containsKey(new Key(key.endpoint, settings, key.sharedBy))) {
        return false;
      }
      LeasedServer entry = requireNonNull(leased.remove(key));
      entry.key.set(new Key(key.endpoint, settings, key.sharedBy));
      leased.put(entry.key.get(), entry);
      longestStop = Math.max(longestStop, settings.millis(Setting.STOP_TIMEOUT));
    }
    lease.server().reconfigure(settings);
    return true;
  }

  @GuardedBy("this")
  private @Nullable Key keyOf(Supervisor server) {
    return leased.values().stream()
        .filter(entry -> entry.server == server)
        .map(entry -> entry.key.get())
        .findAny()
        .orElse(null);
  }

  /**
   * Returns a lease on a server that inherits {@code environment} in place of the pool's. Such a
   * server does not count towards the pool's limit on processes.
   */
  public Lease lease(
      ServerDefinition definition,
      Map<String, String> environment,
      Object sharedBy,
      Catalog saved,
      SupervisorListener listener) {
    Transport.Launcher launcher = definition.isRemote() ? toRemote : stdio.inheriting(environment);
    return lease(definition, launcher, sharedBy, saved, pins.of(definition, true), listener);
  }

  /**
   * Has the clients of these servers list their tools again, because a pin or a rule has changed.
   */
  public void relist(Predicate<String> servers) {
    supervisors().filter(server -> servers.test(server.name())).forEach(Supervisor::relist);
  }

  /**
   * Returns a launcher through which a server's spare can be kept between its supervisors. Its
   * holder must end that with {@code setWanted(false)}.
   */
  public Transport.Launcher spareOf(ServerDefinition server, SupervisorListener listener) {
    return spares.launcherOf(server, stdio, warning -> listener.warned(server.name(), warning));
  }

  /** Restarts these servers, except those that are idle. */
  private void restart(Predicate<ServerDefinition> servers) {
    spares.discard(servers);
    supervisors()
        .filter(
            server ->
                server.status().state() != ServerState.IDLE && servers.test(server.definition()))
        .forEach(server -> server.restartWhenQuiet("a secret of it has changed"));
  }

  private synchronized Stream<Supervisor> supervisors() {
    return List.copyOf(leased.values()).stream().map(LeasedServer::server);
  }

  private synchronized Lease lease(
      ServerDefinition definition,
      Transport.Launcher launcher,
      Object sharedBy,
      Catalog saved,
      Pins own,
      SupervisorListener listener) {
    if (closed) {
      throw new IllegalStateException("The pool is closed.");
    }
    Key key = new Key(definition.endpoint(), definition.settings(), sharedBy);
    LeasedServer entry = leased.get(key);
    boolean first = entry == null;
    if (entry == null) {
      ListenerSet listeners = new ListenerSet();
      StartQueue starts = launcher == stdio ? localStarts : StartQueue.unlimited();
      entry =
          new LeasedServer(
              new Supervisor(
                  definition,
                  saved,
                  own,
                  launcher instanceof StdioLauncher local
                      ? spares.launcherOf(
                          definition,
                          local,
                          warning -> listeners.warned(definition.name(), warning))
                      : launcher,
                  starts,
                  clock,
                  new SplittableRandom(),
                  listeners),
              listeners,
              new AtomicReference<>(key));
      leased.put(key, entry);
      longestStop = Math.max(longestStop, definition.settings().millis(Setting.STOP_TIMEOUT));
      CompletableFuture<Void> predecessor = stopping.get(key);
      if (predecessor != null) {
        entry.server.startAfter(predecessor);
      }
    }
    entry.listeners.add(listener);
    AtomicReference<Key> current = entry.key;
    return new Lease(entry.server, first, () -> release(requireNonNull(current.get()), listener));
  }

  /** Stops every server at once, and returns when their processes are gone. */
  public void close(String why) {
    Map<Key, LeasedServer> all;
    List<CompletableFuture<Void>> ends;
    long stopMillis;
    synchronized (this) {
      all = Map.copyOf(leased);
      ends = closed ? null : new ArrayList<>(stopping.values());
      leased.clear();
      closed = true;
      stopMillis = longestStop;
    }
    if (ends != null) {
      ends.add(spares.close());
      all.values().forEach(entry -> ends.add(entry.server.close(why)));
      CompletableFuture<?> gone =
          CompletableFuture.allOf(ends.toArray(CompletableFuture<?>[]::new));
      // A process that survives SIGKILL must not block the shutdown.
      clock.schedule(2 * stopMillis + 1000, () -> gone.complete(null));
      gone.join();
      stdio.close();
      remote.close();
      clock.close();
      allGone.complete(null);
    }
    allGone.join();
  }

  private CompletableFuture<Void> release(Key key, SupervisorListener listener) {
    LeasedServer entry;
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    CompletableFuture<Void> gone;
    synchronized (this) {
      entry = leased.get(key);
      if (entry == null || !entry.listeners.remove(listener)) {
        return CompletableFuture.completedFuture(null);
      }
      leased.remove(key);
      gone = stopping.merge(key, stopped, CompletableFuture::allOf);
    }
    // Outside the pool's lock, to avoid a deadlock: a supervisor calls forget() under its own lock.
    gone.thenRun(() -> forget(key, gone));
    entry.server.close("nobody uses it any more").thenRun(() -> stopped.complete(null));
    return gone.copy();
  }

  private synchronized void forget(Key key, CompletableFuture<Void> gone) {
    stopping.remove(key, gone);
  }
}
