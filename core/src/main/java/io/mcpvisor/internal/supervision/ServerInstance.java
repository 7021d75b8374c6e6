package io.mcpvisor.internal.supervision;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.CallTable;
import io.mcpvisor.internal.call.ServerRequestRouter;
import io.mcpvisor.internal.catalog.CatalogCache;
import io.mcpvisor.internal.client.Handshake;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.client.RevisionMemory;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.client.Subscriptions;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One process, or one session with a remote server, from launch to exit. It makes the handshake,
 * has the lists read, and then passes each message of the server to the part that handles it.
 */
final class ServerInstance implements JsonRpcConnection.Listener {
  /** Receives the instance's events. Once it is ending, only {@code gone} changes the phase. */
  interface Listener extends LivenessMonitor.Listener {
    void opened();

    /** Sees each message on the transport's thread, outside the supervisor's lock. */
    void inspect(Message message);

    void handshakeCompleted();

    void ready(InitializedConnection initialized);

    void handshakeRefused(FailureCause cause);

    /** Reports that the instance ended without being told to. */
    void died(FailureCause cause);

    void unauthorized(FailureCause cause);

    /**
     * Reports that the handshake was in an era that does not suit the clients that have come since.
     */
    void changeEra();

    /** Passes on a notification that belongs to no call. Returns whether any client may get it. */
    boolean broadcast(Message notification);

    void retryAfter(Duration wait);

    void onMemorySample(long bytes);

    /** Reports that the whole process tree has exited. */
    void gone();
  }

  private final ServerContext context;
  private final CallTable calls;
  private final CatalogCache catalogCache;
  private final Subscriptions subscriptions;
  private final Listener listener;
  private final JsonRpcConnection connection;
  private final RevisionMemory revisions;
  private final Handshake handshake;
  private final ServerRequestRouter serverRequests;
  private final ResettableTimer listTimeout;

  /** A change of roots during the handshake. The server would otherwise never ask for them. */
  private @Nullable Message earlyRootsChange;

  private @Nullable Long pid;
  private volatile @Nullable InitializedConnection initialized;
  private @Nullable LivenessMonitor liveness;
  private boolean wasReady;

  /** Why the instance is ending; null until then. */
  private @Nullable FailureCause endedBy;

  ServerInstance(
      ServerContext context,
      Transport.Launcher launcher,
      RevisionMemory revisions,
      CallTable calls,
      CatalogCache catalogCache,
      Subscriptions subscriptions,
      Listener listener) {
    this.subscriptions = subscriptions;
    this.revisions = revisions;
    this.context = context;
    this.calls = calls;
    this.catalogCache = catalogCache;
    this.listener = listener;
    this.listTimeout = context.newTimer(this::becomeReady);
    this.connection = new JsonRpcConnection(context, launcher, this);
    this.serverRequests = new ServerRequestRouter(context, connection, calls);
    this.handshake =
        new Handshake(
            context,
            connection,
            revisions,
            this::handshakeCompleted,
            why -> listener.handshakeRefused(explain(why)));
    handshake.begin();
  }

  @Nullable Long pid() {
    return endedBy == null ? pid : null;
  }

  InitializedConnection initialized() {
    return requireNonNull(initialized);
  }

  void rootsChanged(Message notification) {
    if (initialized != null && !isEnding()) {
      initialized.sendNotification(notification);
    } else {
      earlyRootsChange = notification;
    }
  }

  boolean isEnding() {
    return endedBy != null;
  }

  boolean isInitialized() {
    return initialized != null;
  }

  boolean mayHaveFailedOnGuess() {
    return initialized == null && handshake.mayHaveFailedOnGuess();
  }

  /**
   * Stops a process that no call has used. No state is lost, so no caller gets a restart notice.
   */
  void discard(FailureCause cause) {
    wasReady = false;
    end(cause, true);
  }

  Transport transport() {
    return connection.transport();
  }

  FailureCause explain(String summary) {
    return connection.explain(summary);
  }

  /** Stops the process. Running calls may still be answered while it exits. */
  void end(FailureCause cause, boolean gently) {
    if (beginToEnd(cause)) {
      connection.stop(gently);
    }
  }

  @Override
  public void opened(@Nullable Long pid) {
    this.pid = pid;
    listener.opened();
  }

  @Override
  public void inspect(Message message) {
    listener.inspect(message);
  }

  @Override
  public void heard() {
    if (liveness != null) {
      liveness.heard();
    }
  }

  @Override
  public void received(Message message, long relatedRequest) {
    HandshakeResult server = initialized == null ? null : initialized.handshakeResult();
    if (message.isRequest()) {
      serverRequests.route(message, relatedRequest, server);
    } else if (message.is("notifications/cancelled")
        && (initialized == null || initialized.serverSendsRequests())) {
      serverRequests.withdraw(message.params().get("requestId"));
    } else if (isHandledByMcpvisor(message)) {
      catalogCache.notified(message);
      subscriptions.notified(message);
    } else if (!serverRequests.notifyClient(message, relatedRequest, server)) {
      unattributed(message, relatedRequest);
    }
  }

  @Override
  public void onRequestInterrupted() {
    if (liveness != null) {
      liveness.probeNow();
    }
  }

  @Override
  public void connectionsStalled(FailureCause cause) {
    if (liveness != null) {
      liveness.stalled(cause);
    }
  }

  @Override
  public void onMemorySample(long bytes) {
    if (!isEnding()) {
      listener.onMemorySample(bytes);
    }
  }

  @Override
  public void missedMessages() {
    catalogCache.invalidateAll();
  }

  @Override
  public void retryAfter(Duration wait) {
    listener.retryAfter(wait);
    if (liveness != null) {
      liveness.postpone(wait);
    }
  }

  @Override
  public Json tool(String name) {
    return catalogCache.catalog().tool(name);
  }

  @Override
  public void closed(FailureCause cause, boolean unauthorized) {
    if (beginToEnd(cause)) {
      if (unauthorized) {
        listener.unauthorized(cause);
      } else {
        listener.died(cause);
      }
    }
    if (wasReady) {
      calls.processReplaced(requireNonNull(endedBy));
    }
    serverRequests.withdrawAll();
    connection.losePending(requireNonNull(endedBy));
  }

  @Override
  public void gone() {
    listener.gone();
  }

  private void unattributed(Message notification, long relatedRequest) {
    if (notification.is("notifications/message")
        || notification.is("notifications/elicitation/complete")) {
      context.print(explain("(log) " + notification.params()).summary());
    } else if (relatedRequest != Transport.UNRELATED
        || notification.meta().has(Task.RELATED)
        || !calls.isQuiet()
        || !listener.broadcast(notification)) {
      // What may belong to a call is meant for that call's client alone.
      context.warnOnce(
          explain(
                  "its notification "
                      + Text.quoted(notification.method())
                      + " was dropped, because it belongs to no one client's call")
              .summary());
    }
  }

  private static boolean isHandledByMcpvisor(Message notification) {
    return notification.is("notifications/cancelled")
        || notification.is("notifications/subscriptions/acknowledged")
        || notification.is("notifications/resources/updated")
        || ListKind.ALL.stream().anyMatch(kind -> notification.is(kind.changeNotification()));
  }

  private void handshakeCompleted(HandshakeResult handshakeResult) {
    if (revisions.prefersOtherEra()) {
      listener.changeEra();
      return;
    }
    initialized =
        new InitializedConnection(connection, handshakeResult, context.clientCapabilities());
    listener.handshakeCompleted();
    context.clientCapabilities().handshakeCompleted(handshakeResult);
    liveness = new LivenessMonitor(context, initialized, calls, transport(), listener);
    liveness.start();
    subscriptions.attach(initialized);
    if (earlyRootsChange != null) {
      initialized.sendNotification(earlyRootsChange);
    }
    // Calls wait for the list of tools, which says what may be replayed, but only so long.
    listTimeout.scheduleIn(context.settings().get(Setting.LIST_TIMEOUT));
    catalogCache.attach(initialized, this::becomeReady);
  }

  private void becomeReady() {
    if (!wasReady) {
      wasReady = true;
      listTimeout.clear();
      listener.ready(initialized());
    }
  }

  private boolean beginToEnd(FailureCause cause) {
    if (endedBy != null) {
      return false;
    }
    endedBy = cause;
    calls.hold();
    handshake.stop();
    listTimeout.clear();
    catalogCache.detach();
    subscriptions.detach();
    if (liveness != null) {
      liveness.stop();
      liveness = null;
    }
    return true;
  }
}
