package io.mcpvisor.internal.attach;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.bridge.BridgedEntry;
import io.mcpvisor.internal.bridge.BridgedServer;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.registry.ClientOrigin;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.SavedCatalogs;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.text.Text;
import java.io.OutputStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The servers that clients have attached to this gateway. Thread-safe. */
public final class AttachedServers {
  /** Receives the attached servers' events. Its methods must not block. */
  public interface Listener {
    void changed(StateTransition change, ClientOrigin origin);

    void printed(String server, String line);

    /** Reports any other event for the log. The status may have changed too. */
    void warned(String server, String text);

    /** An entry has been added or removed. */
    void entriesChanged(String server);
  }

  /** Thrown if the entry must run its server by itself. The message tells the user why. */
  static final class RefusedException extends Exception {
    RefusedException(String why) {
      super(why, null, false, false);
    }
  }

  private static final int MAX_CLIENT_NAME = 100;

  private final Pool pool;
  private final Settings limits;
  private final SavedCatalogs catalogs;
  private final UnaryOperator<String> keyedDigest;
  private final Listener listener;

  /** Gives the oversight for a server and the variables that it inherits. */
  private final BiFunction<ServerDefinition, Map<String, String>, Oversight> oversight;

  /** Copy-on-write, so that supervisors' threads can read it without a lock. */
  private final List<Attachment> attachments = new CopyOnWriteArrayList<>();

  @GuardedBy("this")
  private final Map<Attachment, AttachSession> sessions = new HashMap<>();

  @GuardedBy("this")
  private long lastId;

  @GuardedBy("this")
  private boolean closed;

  public AttachedServers(
      Pool pool,
      Settings limits,
      SavedCatalogs catalogs,
      UnaryOperator<String> keyedDigest,
      BiFunction<ServerDefinition, Map<String, String>, Oversight> oversight,
      Listener listener) {
    this.oversight = oversight;
    this.pool = pool;
    this.limits = limits;
    this.catalogs = catalogs;
    this.keyedDigest = keyedDigest;
    this.listener = listener;
  }

  /** Returns the attached servers, oldest first. */
  public List<MonitoredServer> all() {
    return List.copyOf(attachments);
  }

  /**
   * Refuses new entries, and hands each current entry over to its next host. The result completes
   * when their servers are gone.
   */
  public synchronized CompletableFuture<Void> close() {
    closed = true;
    sessions.values().forEach(AttachSession::stopAdmitting);
    Duration drainTimeout = limits.get(Setting.DRAIN_TIMEOUT);
    Executor ownThread = task -> DaemonThreads.startDeferrable("attach drain", task);
    return CompletableFuture.allOf(
        sessions.values().stream()
            .map(
                session ->
                    CompletableFuture.runAsync(() -> session.detach(drainTimeout), ownThread))
            .toArray(CompletableFuture<?>[]::new));
  }

  /** Accepts an entry. Returns null if the gateway is stopping. */
  synchronized @Nullable AttachSession open(
      AttachRequest request, AttachOptions options, OutputStream out) throws RefusedException {
    if (closed) {
      return null;
    } else if (attachments.size() >= limits.get(Setting.MAX_PROCESSES)) {
      throw new RefusedException(
          "the gateway has as many attached entries as it may: "
              + limits.describe(Setting.MAX_PROCESSES));
    }
    Map<String, String> environment = request.environment();
    EntryIdentity identity = EntryIdentity.of(options.server(), environment);
    BridgedServer server =
        sessions.keySet().stream()
            .filter(
                other ->
                    options.share()
                        && other.server().isShared()
                        && other.identity().equals(identity))
            .map(Attachment::server)
            .findAny()
            .orElseGet(() -> newServer(options, identity, environment));
    ClientOrigin origin = new ClientOrigin(++lastId, "", request.get(AttachRequest.Field.FOLDER));
    Attachment attachment = new Attachment(options.server().name(), origin, identity, server);
    Entry entry = new Entry(attachment);
    BridgedEntry bridged =
        new BridgedEntry(
            attachment.name(), origin.folder(), oversight.apply(options.server(), environment));
    AttachSession session = new AttachSession(pool, server, bridged, request, out, entry);
    server.addObserver(entry);
    attachments.add(attachment);
    sessions.put(attachment, session);
    listener.entriesChanged(attachment.name());
    return session;
  }

  private BridgedServer newServer(
      AttachOptions options, EntryIdentity identity, Map<String, String> environment) {
    BridgedServer server =
        new BridgedServer(
            pool,
            options.server(),
            environment,
            options.share(),
            options.savesCatalog()
                ? new EntryCatalogs(identity, options.lazy())
                : BridgedServer.CatalogStore.NONE);
    // A client that reloads an entry starts the new one while the old server still holds its port
    // or lock. So wait for the old server.
    attachments.stream()
        .filter(other -> other.isLeaving() && other.identity().command().equals(identity.command()))
        .forEach(other -> server.supervisor().startAfter(other.gone));
    return server;
  }

  /** Returns whether the entry was the last one to use its server. */
  private synchronized boolean removeSession(Attachment attachment) {
    return sessions.remove(attachment) != null
        && sessions.keySet().stream().noneMatch(other -> other.server() == attachment.server());
  }

  /** Listens to one entry's session, and reports its server's events under that entry's name. */
  private final class Entry implements AttachSession.Listener, SupervisorListener {
    private final Attachment attachment;
    private final AtomicBoolean released = new AtomicBoolean();

    Entry(Attachment attachment) {
      this.attachment = attachment;
    }

    @Override
    public void introduced(String clientName) {
      attachment.setClient(Text.shorten(Text.printable(clientName), MAX_CLIENT_NAME));
      listener.warned(attachment.name(), "attached by " + attachment.origin());
    }

    @Override
    public void leaving() {
      attachment.setLeaving();
    }

    @Override
    public void release() {
      if (!released.getAndSet(true)) {
        if (removeSession(attachment)) {
          // A process that survives SIGKILL must not keep the gateway from stopping.
          long limit = 2 * attachment.settings().millis(Setting.STOP_TIMEOUT) + 1000;
          attachment.server().stop().completeOnTimeout(null, limit, MILLISECONDS).join();
        }
        attachment.server().removeObserver(this);
        attachments.remove(attachment);
        attachment.gone.complete(null);
        listener.entriesChanged(attachment.name());
      }
      attachment.gone.join();
    }

    @Override
    public void changed(StateTransition change) {
      if (isFirstOfItsName()) {
        listener.changed(
            new StateTransition(
                attachment.name(), change.at(), change.from(), change.to(), change.cause()),
            attachment.origin());
      }
    }

    @Override
    public void catalogChanged(Supervisor server, Set<ListKind> lists) {}

    @Override
    public void printed(String server, String line) {
      if (isFirstOfItsName()) {
        listener.printed(attachment.name(), line);
      }
    }

    @Override
    public void warned(String server, String warning) {
      if (isFirstOfItsName()) {
        listener.warned(attachment.name(), warning);
      }
    }

    /**
     * Returns whether this entry should log its server's events. A shared server's events are
     * logged once for each name.
     */
    private boolean isFirstOfItsName() {
      return !attachment.server().isShared()
          || attachments.stream()
              .filter(
                  other ->
                      other.server() == attachment.server()
                          && other.name().equals(attachment.name()))
              .findFirst()
              .filter(attachment::equals)
              .isPresent();
    }
  }

  /** Stores an entry's catalogs: one for each client, with this command, folder and variables. */
  private final class EntryCatalogs implements BridgedServer.CatalogStore {
    private final EntryIdentity identity;

    private final boolean lazy;

    EntryCatalogs(EntryIdentity identity, boolean lazy) {
      this.identity = identity;
      this.lazy = lazy;
    }

    @Override
    public boolean delaysStart() {
      return lazy;
    }

    @Override
    public Catalog load(Json client) {
      return catalogs.loadOfEntry(digest(client));
    }

    @Override
    public void save(Json client, Catalog catalog) {
      catalogs.saveOfEntry(digest(client), catalog);
    }

    private String digest(Json client) {
      return keyedDigest.apply(identity.toText() + " " + client);
    }
  }
}
