package io.mcpvisor.internal.supervision;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.CatalogCache;
import io.mcpvisor.internal.catalog.ListDetails;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.client.Subscriptions;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one server running, and sends calls to it. Thread-safe: each method hands its work to the
 * {@link Lifecycle}, on the server's serial executor.
 */
public final class Supervisor implements Upstream {
  private final ServerContext context;
  private final CatalogCache catalogCache;
  private final Subscriptions subscriptions;
  private final Lifecycle lifecycle;
  private final Pins pins;

  public Supervisor(
      ServerDefinition server,
      Catalog saved,
      Pins pins,
      Transport.Launcher launcher,
      StartQueue starts,
      Clock clock,
      RandomGenerator random,
      SupervisorListener events) {
    this.context = new ServerContext(server, clock, events);
    this.pins = pins;
    this.catalogCache =
        new CatalogCache(context, saved, pins, lists -> events.catalogChanged(this, lists));
    this.subscriptions = new Subscriptions(context, catalogCache);
    this.lifecycle =
        new Lifecycle(
            context,
            launcher,
            starts,
            random,
            catalogCache,
            subscriptions,
            events::changed,
            notification -> events.notified(this, notification));
  }

  @Override
  public ServerDefinition definition() {
    return context.server();
  }

  @Override
  public Status status() {
    return lifecycle.status();
  }

  @Override
  public Catalog catalog() {
    return catalogCache.shown();
  }

  /** Returns all that the server offers, with the tools that its settings hide. */
  public Catalog wholeCatalog() {
    return catalogCache.catalog();
  }

  /** Returns the handshake with the instructions that its pins let a client see. */
  public HandshakeResult review(HandshakeResult handshake) {
    return handshake.withInstructions(pins.review(definition(), handshake.instructions()));
  }

  /** Tells clients to list the tools again, because a pin or a rule has changed. */
  public void relist() {
    execute(catalogCache::relist);
  }

  /** Applies new settings without a restart. A server that has failed is tried again at once. */
  public void reconfigure(Settings settings) {
    execute(() -> lifecycle.reconfigure(settings));
  }

  @Override
  public CompletableFuture<Status> start() {
    return afterStart(lifecycle::start);
  }

  @Override
  public CompletableFuture<Status> wake() {
    return afterStart(lifecycle::demand);
  }

  @Override
  public CompletableFuture<Status> restart() {
    return afterStart(lifecycle::restart);
  }

  /** Restarts the server once its running calls have ended, or have had 20 s to. */
  public void restartWhenQuiet(String why) {
    execute(() -> lifecycle.restartWhenQuiet(FailureCause.of(why)));
  }

  @Override
  public boolean isBusyStarting(Duration within) {
    return status().state() == ServerState.STARTING && lifecycle.gate.showsProgress(within);
  }

  @Override
  public boolean hasAnsweredHandshake() {
    return lifecycle.instance.isInitialized();
  }

  /** Delays the next start until another process is gone, so that there are never two copies. */
  public void startAfter(CompletableFuture<?> predecessorGone) {
    execute(lifecycle.gate::predecessorRuns);
    // The future completes under another supervisor's lock, so a timer's thread takes over.
    predecessorGone.thenRun(
        () -> context.clock().schedule(0, () -> execute(lifecycle.gate::predecessorIsGone)));
  }

  /** Gives the server to one client alone. Call it before the server starts. */
  public void setExclusiveClient(ExclusiveClient client) {
    execute(
        () -> {
          context.clientCapabilities().setExclusiveClient(client);
          lifecycle.revisions.follow(client);
        });
  }

  /** Tells the server that its clients may show MCP Apps. Call it before the server starts. */
  public void declareApps() {
    execute(context.clientCapabilities()::declareApps);
  }

  @Override
  public void noteClient(boolean stateless) {
    lifecycle.eras.noteClient(stateless);
  }

  /** Returns whether {@link #noteClient} has been told of this era. */
  public boolean hasClientOf(boolean stateless) {
    return lifecycle.eras.hasClientOf(stateless);
  }

  @Override
  public boolean isChangingEra() {
    return lifecycle.eras.isChanging();
  }

  @Override
  public boolean isExclusive() {
    return context.clientCapabilities().exclusiveClient() != null;
  }

  @Override
  public boolean isTransparent() {
    HandshakeResult handshakeResult = catalogCache.catalog().handshakeResult();
    return handshakeResult != null && context.clientCapabilities().isTransparent(handshakeResult);
  }

  @Override
  public void sendNotification(Message notification) {
    execute(() -> lifecycle.instance.sendNotification(notification));
  }

  /** Sets the roots of a server that is not shared. {@link Json#MISSING} removes them. */
  public void setRoots(Json roots) {
    execute(
        () -> {
          if (context.clientCapabilities().setRoots(roots)) {
            lifecycle.instance.sendNotification(
                Message.of("notifications/roots/list_changed", Json.MISSING));
          }
        });
  }

  /** Shows the catalog of another process of the same server, until this one has its own. */
  public void remember(Catalog catalog) {
    execute(() -> catalogCache.remember(catalog));
  }

  /** Completes when a list has been read for the first time, or never will be. */
  public CompletableFuture<Void> whenKnown(ListKind kind) {
    CompletableFuture<Void> known = new CompletableFuture<>();
    execute(() -> catalogCache.whenKnown(kind, known));
    return known;
  }

  @Override
  public CallHandle call(CallRequest request, CallListener listener) {
    return lifecycle.calls.call(request, listener);
  }

  @Override
  public CompletableFuture<Void> freshen(ListKind kind) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    execute(() -> catalogCache.freshen(kind, done));
    return done;
  }

  /** Completes when a list is fresh, and has every change that the server has announced. */
  public CompletableFuture<Void> settle(ListKind kind) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    execute(() -> catalogCache.settle(kind, done));
    return done;
  }

  /**
   * Returns the whole catalog, but for a list that is empty only because its reading has failed.
   */
  public Catalog catalogToSave() {
    return catalogCache.withoutFailedLists();
  }

  @Override
  public @Nullable FailureCause listProblem(ListKind kind) {
    return catalogCache.problem(kind);
  }

  @Override
  public ListDetails details(ListKind kind) {
    return catalogCache.details(kind);
  }

  @Override
  public CompletableFuture<Optional<Message>> subscribe(String uri, Consumer<Message> subscriber) {
    CompletableFuture<Optional<Message>> done = new CompletableFuture<>();
    execute(() -> subscriptions.subscribe(uri, subscriber, done));
    return done;
  }

  @Override
  public void unsubscribe(String uri, Consumer<Message> subscriber) {
    execute(() -> subscriptions.unsubscribe(uri, subscriber));
  }

  /** Returns whether a client has subscribed to a resource. Any thread may call this. */
  public boolean hasSubscriptions() {
    return subscriptions.hasAny();
  }

  @Override
  public void setLogLevel(Object requester, @Nullable String level) {
    execute(() -> subscriptions.setLogLevel(requester, level));
  }

  /** Ends the process, so that the next call starts a new one. Completes when the old is gone. */
  public CompletableFuture<Void> stop(String why) {
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    execute(
        () -> {
          lifecycle.stop(FailureCause.of(why));
          lifecycle.instance.completeWhenGone(stopped);
        });
    return stopped;
  }

  /** Stops the server for good. Completes when every call has ended and every process is gone. */
  public CompletableFuture<Void> close(String why) {
    execute(() -> lifecycle.close(FailureCause.of(why)));
    return lifecycle.terminated.copy();
  }

  /** Closes as {@link #close} does, but first lets running calls finish, for at most this long. */
  public CompletableFuture<Void> closeWhenQuiet(String why, Duration maxWait) {
    Clock.Timer limit = context.clock().schedule(maxWait.toMillis(), () -> close(why));
    execute(() -> lifecycle.closeWhenQuiet(FailureCause.of(why)));
    return lifecycle.terminated.thenRun(limit::cancel);
  }

  private CompletableFuture<Status> afterStart(Runnable action) {
    CompletableFuture<Status> result = new CompletableFuture<>();
    execute(() -> lifecycle.afterStart(action, result));
    return result;
  }

  private void execute(Runnable task) {
    context.serial().execute(task);
  }
}
