package io.mcpvisor.internal.bridge;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Lease;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * The server behind one {@link Bridge}, or behind several if it is shared. A server that is not
 * shared gets its client's own revision, capabilities and name in the handshake. Thread-safe.
 */
public final class BridgedServer {
  /** Saves a server's catalog, so that a later client can be answered before the server starts. */
  public interface CatalogStore {
    CatalogStore NONE = new CatalogStore() {};

    /**
     * Returns the catalog saved for this description of a client. A server's lists may depend on
     * what it was told about its client.
     */
    default Catalog load(Json client) {
      return Catalog.UNKNOWN;
    }

    default void save(Json client, Catalog catalog) {}

    /** Returns whether a server with a saved catalog stays idle until it is called. */
    default boolean delaysStart() {
      return false;
    }
  }

  /** A client starts all its entries at once, and their lists come sooner if no server competes. */
  private static final long START_DELAY_MILLIS = 250;

  private final Set<SupervisorListener> observers = new CopyOnWriteArraySet<>();
  private final Set<ExclusiveClient> awaitingHandshake = ConcurrentHashMap.newKeySet();
  private final boolean shared;
  private final CatalogStore catalogs;
  private final Lease lease;
  private final Clock clock;

  /** The saved catalog that stands in for the server's own; null once the server has been ready. */
  private volatile @Nullable Catalog saved;

  /** Whether a tool has been called. The lists may then no longer be those of a new process. */
  private volatile boolean used;

  /** The description of the client that the server gets; missing until the first request. */
  private volatile Json client = Json.MISSING;

  /** Leases the server without starting it. The server inherits {@code environment}. */
  public BridgedServer(
      Pool pool,
      ServerDefinition server,
      Map<String, String> environment,
      boolean shared,
      CatalogStore catalogs) {
    this.shared = shared;
    this.catalogs = catalogs;
    this.clock = pool.clock();
    // Let a list wait as long as a call, because the client applies its own timeout.
    Settings settings = server.settings();
    if (!settings.has(Setting.LIST_TIMEOUT)) {
      settings = settings.with(Setting.LIST_TIMEOUT, settings.get(Setting.WAIT_TIMEOUT));
    }
    this.lease =
        pool.lease(server.with(settings), environment, this, Catalog.UNKNOWN, new Broadcaster());
  }

  public Supervisor supervisor() {
    return lease.server();
  }

  public boolean isShared() {
    return shared;
  }

  /** Returns whether a client has sent a request. The server must not be started before that. */
  public boolean hasClient() {
    return !client.isMissing();
  }

  public void addObserver(SupervisorListener listener) {
    observers.add(listener);
  }

  public void removeObserver(SupervisorListener listener) {
    observers.remove(listener);
  }

  /** Stops the server. Completes when its processes are gone. */
  public CompletableFuture<Void> stop() {
    return lease.release();
  }

  /** Adds a client, and gives it the server's handshake result as soon as that is known. */
  void addClient(ExclusiveClient next) {
    boolean isFirst = !hasClient();
    client =
        shared
            ? Json.EMPTY_OBJECT
            : next.offer()
                .key()
                .with("name", next.offer().info().get("name"))
                .with("meta", next.offer().meta());
    if (shared) {
      awaitingHandshake.add(next);
      supervisor().declareApps();
      supervisor().noteClient(next.offer().revision().isStateless());
    } else {
      supervisor().setExclusiveClient(next);
    }
    if (supervisor().status().state() == ServerState.IDLE) {
      Catalog last = catalogs.load(client);
      HandshakeResult handshakeResult = last.handshakeResult();
      if (handshakeResult != null) {
        saved = last;
        supervisor().remember(last);
        next.handshakeCompleted(handshakeResult);
        if (!catalogs.delaysStart()) {
          clock.schedule(START_DELAY_MILLIS, supervisor()::start);
        }
      }
    } else if (!shared && !isFirst) {
      supervisor().restart(); // The running process was given other capabilities.
    }
    notifySharingClients();
  }

  void removeClient(ExclusiveClient gone) {
    awaitingHandshake.remove(gone);
  }

  /** Returns the saved tools that a client is shown now, in place of the server's own. */
  Map<String, Json> savedTools() {
    Catalog shown = saved;
    return shown == null ? Map.of() : shown.entries(ListKind.TOOLS);
  }

  void noteCall() {
    used = true;
  }

  /** No notification can amend a handshake, so the user is told. */
  private void warnOfOtherHandshake(Catalog last, SupervisorListener log) {
    HandshakeResult told = requireNonNull(last.handshakeResult());
    HandshakeResult own = requireNonNull(supervisor().wholeCatalog().handshakeResult());
    if (!told.capabilities().equals(own.capabilities())
        || !told.instructions().equals(own.instructions())) {
      log.warned(
          supervisor().name(),
          "its capabilities or instructions have changed since its last run, which the client was answered from. The client gets the new ones when it next connects");
    }
  }

  private void notifySharingClients() {
    HandshakeResult handshakeResult = supervisor().catalog().handshakeResult();
    for (ExclusiveClient each : List.copyOf(awaitingHandshake)) {
      if (handshakeResult != null && awaitingHandshake.remove(each)) {
        each.handshakeCompleted(handshakeResult);
      }
    }
  }

  /** Passes the supervisor's events to each observer. */
  private final class Broadcaster implements SupervisorListener {
    @Override
    public void changed(StateTransition change) {
      Catalog last = saved;
      if (last != null && change.to() == ServerState.READY) {
        warnOfOtherHandshake(last, this);
        saved = null;
      }
      observers.forEach(listener -> listener.changed(change));
    }

    @Override
    public void catalogChanged(Supervisor server, Set<ListKind> lists) {
      // An idle server's catalog came from the store, so it need not be saved.
      if (server.status().state() != ServerState.IDLE && (!used || server.status().attempting())) {
        catalogs.save(client, server.catalogToSave());
      }
      notifySharingClients();
      observers.forEach(listener -> listener.catalogChanged(server, lists));
    }

    @Override
    public boolean notified(Supervisor server, Message notification) {
      observers.forEach(listener -> listener.notified(server, notification));
      return true;
    }

    @Override
    public void printed(String server, String line) {
      observers.forEach(listener -> listener.printed(server, line));
    }

    @Override
    public void warned(String server, String warning) {
      observers.forEach(listener -> listener.warned(server, warning));
    }
  }
}
