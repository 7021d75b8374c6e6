package io.mcpvisor.internal.routing;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.ToLongBiFunction;

/** Waits, for a limited time, for servers whose catalogs are not known yet. */
public final class CatalogWaiter {
  /** How long a request waits for a list to be read again, if its server announces no changes. */
  public static final Duration FRESHEN_WAIT = Duration.ofMillis(200);

  /** A list waits at most this long for a server that is busy starting. Clients give up at 30 s. */
  private static final long MAX_BUSY_MILLIS = 20_000;

  /** A server that was busy starting gets this long for its handshake and its lists. */
  private static final long HANDSHAKE_MILLIS = 2000;

  /** No event says that a start is making progress, so a wait looks this often. */
  private static final long POLL_MILLIS = 500;

  private final Clock clock;
  private final Executor loop;
  private final Set<Wait> waits = new LinkedHashSet<>();

  /** For each server's name, the waits that it holds up, and which of its supervisors does. */
  private final Map<String, Map<Wait, Upstream>> byServer = new HashMap<>();

  /** All requests share one timeout for each server, so a silent server delays them only once. */
  private final Map<Upstream, FirstList> firstLists = new WeakHashMap<>();

  public CatalogWaiter(Clock clock, Executor loop) {
    this.clock = clock;
    this.loop = loop;
  }

  /** Checks the waits for one server. Call this when its state or its catalog has changed. */
  public void recheck(String server) {
    new LinkedHashMap<>(byServer.getOrDefault(server, Map.of())).forEach(Wait::check);
  }

  /** Checks every wait again. */
  public void recheck() {
    List.copyOf(waits).forEach(Wait::checkAll);
  }

  /** Runs {@code then} when each server's list is known and fresh, or the wait has timed out. */
  public void awaitList(List<Upstream> servers, ListKind kind, Runnable then) {
    awaitList(servers, kind, FirstList::timeout, then);
  }

  /** Does the same for the servers of a view. A view of one server waits longer for its list. */
  public void awaitList(ServerView view, ListKind kind, Runnable then) {
    awaitList(
        view.servers(),
        kind,
        view instanceof SingleServerView ? FirstList::timeoutAlone : FirstList::timeout,
        then);
  }

  private void awaitList(
      List<Upstream> servers,
      ListKind kind,
      ToLongBiFunction<FirstList, Upstream> timeout,
      Runnable then) {
    CompletableFuture<?> fresh = freshen(servers, kind);
    await(servers, catalog -> catalog.knows(kind), timeout, () -> awaitBriefly(fresh, then));
  }

  /** Runs {@code then} when each catalog passes the test, or after {@code atMost} milliseconds. */
  public void awaitKnown(
      List<Upstream> servers, Predicate<Catalog> isKnown, long atMost, Runnable then) {
    await(servers, isKnown, (first, server) -> Math.min(atMost, first.timeout(server)), then);
  }

  private void await(
      List<Upstream> servers,
      Predicate<Catalog> isKnown,
      ToLongBiFunction<FirstList, Upstream> timeout,
      Runnable then) {
    Predicate<Upstream> isCurrent =
        server -> isKnown.test(server.catalog()) && !server.isChangingEra();
    Map<Upstream, LongSupplier> deadlines = new HashMap<>();
    for (Upstream server : servers) {
      if (!isCurrent.test(server)) {
        if (server.status().state() == ServerState.IDLE) {
          firstLists.remove(server); // The time that an earlier process took does not count.
        }
        server.start();
        FirstList first =
            isKnown.test(server.catalog())
                ? new FirstList()
                : firstLists.computeIfAbsent(server, unused -> new FirstList());
        deadlines.put(server, () -> first.since + timeout.applyAsLong(first, server));
      }
    }
    new Wait(deadlines, isCurrent, then).checkAll();
  }

  /**
   * Starts the servers that may have an unknown name. Runs {@code then} when their lists are
   * current, or the wait has timed out.
   */
  public void awaitName(List<Upstream> candidates, ListKind kind, Runnable then) {
    Map<Upstream, LongSupplier> deadlines = new HashMap<>();
    long now = clock.millis();
    for (Upstream server : candidates) {
      server.wake();
      deadlines.put(server, () -> now + timeoutOfName(server, kind));
    }
    CompletableFuture<?> fresh = freshen(candidates, kind);
    Predicate<Upstream> isCurrent =
        server -> !server.status().attempting() && server.catalog().knows(kind);
    new Wait(deadlines, isCurrent, () -> awaitBriefly(fresh, then)).checkAll();
  }

  private static CompletableFuture<?> freshen(List<Upstream> servers, ListKind kind) {
    return CompletableFuture.allOf(
        servers.stream().map(server -> server.freshen(kind)).toArray(CompletableFuture<?>[]::new));
  }

  private void awaitBriefly(CompletableFuture<?> done, Runnable then) {
    if (done.isDone()) {
      then.run();
      return;
    }
    Clock.Timer limit = clock.schedule(FRESHEN_WAIT.toMillis(), () -> done.complete(null));
    done.thenRunAsync(
        () -> {
          limit.cancel();
          then.run();
        },
        loop);
  }

  /** A call to a server that has never listed its names waits for a start as any call does. */
  private static long timeoutOfName(Upstream server, ListKind kind) {
    boolean awaitsStart = server.status().attempting() && !server.catalog().knows(kind);
    Settings settings = server.definition().settings();
    return settings.millis(awaitsStart ? Setting.WAIT_TIMEOUT : Setting.LIST_TIMEOUT);
  }

  /** Times the wait for a server's first list. Some clients list only once, and never again. */
  private final class FirstList {
    final long since = clock.millis();
    private long extendedTo;

    long timeout(Upstream server) {
      Settings settings = server.definition().settings();
      long waited = clock.millis() - since;
      if (!settings.has(Setting.LIST_TIMEOUT)
          && server.isBusyStarting(settings.get(Setting.LIST_TIMEOUT))) {
        extendedTo = Math.min(waited + HANDSHAKE_MILLIS, MAX_BUSY_MILLIS);
      }
      return Math.max(settings.millis(Setting.LIST_TIMEOUT), extendedTo);
    }

    /**
     * A client that was connected directly would wait too, and no other server's list is held up.
     */
    long timeoutAlone(Upstream server) {
      return server.hasAnsweredHandshake()
              && !server.definition().settings().has(Setting.LIST_TIMEOUT)
          ? MAX_BUSY_MILLIS
          : timeout(server);
    }
  }

  private final class Wait {
    private final Map<Upstream, LongSupplier> deadlines;
    private final Predicate<Upstream> isReady;
    private final Runnable then;
    private final ResettableTimer timer = new ResettableTimer(clock, Runnable::run, this::checkAll);

    Wait(Map<Upstream, LongSupplier> deadlines, Predicate<Upstream> isReady, Runnable then) {
      this.deadlines = deadlines;
      this.isReady = isReady;
      this.then = then;
      waits.add(this);
      for (Upstream server : deadlines.keySet()) {
        byServer.computeIfAbsent(server.name(), unused -> new LinkedHashMap<>()).put(this, server);
      }
    }

    void checkAll() {
      List.copyOf(deadlines.keySet()).forEach(this::check);
      endIfDone();
    }

    void check(Upstream server) {
      LongSupplier limit = deadlines.get(server);
      if (limit == null) {
        return;
      }
      long now = clock.millis();
      long deadline = limit.getAsLong();
      if (now < deadline && !isReady.test(server) && server.status().isExpected()) {
        timer.scheduleBy(Math.min(deadline, now + POLL_MILLIS));
        return;
      }
      deadlines.remove(server);
      byServer.computeIfPresent(
          server.name(),
          (unused, held) -> {
            held.remove(this);
            return held.isEmpty() ? null : held;
          });
      endIfDone();
    }

    private void endIfDone() {
      if (deadlines.isEmpty() && waits.remove(this)) {
        timer.clear();
        // Queued, so that the catalog change already on the loop updates routing first.
        loop.execute(then);
      }
    }
  }
}
