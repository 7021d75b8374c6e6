package io.mcpvisor;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.pool.Lease;
import io.mcpvisor.internal.pool.Roots;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One named server in one session. It holds the lease, and the session's open calls. */
final class ServerHandle implements SupervisorListener {
  static final FailureCause DISCONNECTED = FailureCause.of("it was disconnected from this session");

  final String name;
  final ServerSpec spec;
  final PoolRuntime runtime;
  final SessionOptions options;

  /** Completes when the session has released the server. */
  private final CompletableFuture<Status> released = new CompletableFuture<>();

  private final Lease lease;
  private final Caller caller;
  private final Consumer<StateEvent> onEvent;

  /** For each open call, the action that cancels it and the future of its end. */
  private final Map<Consumer<String>, CompletableFuture<?>> calls = new ConcurrentHashMap<>();

  private final List<CompletableFuture<Status>> starts = new CopyOnWriteArrayList<>();
  private final Set<McpChannel> channels;

  /**
   * Takes the lease, and starts nothing.
   *
   * @param roots what the session's handler gave, for a server that is not shared
   */
  ServerHandle(String name, ServerSpec spec, List<Path> roots, McpSession owner) {
    this.name = name;
    this.spec = spec;
    this.runtime = owner.runtime;
    this.options = owner.options;
    this.onEvent = owner::publish;
    this.channels = owner.channels;
    this.caller = new Caller(owner, new CallerKey(), options.capabilities(), null, false);

    ServerDefinition definition = spec.named(name);
    Scope scope = definition.scope();
    Path workspace = scope == Scope.SHARED ? null : workspace(definition, roots);
    Object sharedBy = scope == Scope.SESSION ? owner : requireNonNullElse(workspace, Scope.SHARED);
    this.lease =
        runtime.pool.lease(
            workspace == null ? definition : definition.in(workspace),
            sharedBy,
            Catalog.UNKNOWN,
            this);
    server()
        .noteClient(
            false); // The library's handlers take requests, as a client before 2026-07-28 does.
    if (workspace != null) {
      server().setRoots(Roots.of(scope == Scope.WORKSPACE ? List.of(workspace) : roots));
    }
  }

  Supervisor server() {
    return lease.server();
  }

  ServerStatus status() {
    return new ServerStatus(server().status().named(name));
  }

  void setRoots(List<Path> roots) {
    if (server().definition().scope() == Scope.SESSION) {
      server().setRoots(Roots.of(roots));
    }
  }

  /** Completes when the server is ready, or at once if it starts on first use. */
  CompletableFuture<ServerStatus> connect() {
    return server().definition().settings().get(Setting.LAZY)
        ? CompletableFuture.completedFuture(status())
        : awaitStart(server().wake());
  }

  CompletableFuture<ServerStatus> restart() {
    return awaitStart(server().restart());
  }

  /** Returns the last known list, even if the server is down. If there is none, this starts it. */
  CompletableFuture<Collection<Json>> list(ListKind kind) {
    Supervisor server = server();
    CompletableFuture<?> current =
        server.catalog().knows(kind)
            ? runtime.within(CatalogWaiter.FRESHEN_WAIT, server.freshen(kind))
            : runtime.within(
                server.definition().settings().get(Setting.WAIT_TIMEOUT),
                awaitStart(server.wake()).thenCompose(ready -> server.whenKnown(kind)));
    return current.thenApply(
        done -> {
          if (!server.catalog().knows(kind)) {
            Status status = released.getNow(server.status());
            throw notSent(
                status,
                status.lastFailure() != null
                    ? status.lastFailure().cause()
                    : FailureCause.of("it has not listed its " + kind.field() + " yet"));
          }
          return server.catalog().entries(kind).values();
        });
  }

  <T> CompletableFuture<T> call(
      String method, Json params, CallOptions callOptions, Function<Outcome.Answered, T> convert) {
    Message request =
        Message.of(method, params)
            .withMeta("progressToken", callOptions.progress == null ? null : 0);
    PendingCall<T> pending = new PendingCall<>(this, callOptions, convert);
    CallHandle call =
        runtime.pipeline.call(
            new CallRequest(
                Principal.ANYONE, caller, request, callOptions.timeout, runtime.newCallbackQueue()),
            CallPipeline.routerTo(server()),
            pending);
    track(call::cancel, pending.result);
    pending.result.whenComplete(
        (value, problem) -> {
          if (problem != null) {
            call.cancel("the caller no longer waits");
          }
        });
    return pending.result;
  }

  /** Tracks a call until it has ended, so that {@link #release} can cancel it. */
  void track(Consumer<String> cancel, CompletableFuture<?> end) {
    calls.put(cancel, end);
    end.whenComplete((value, problem) -> calls.remove(cancel));
    if (released.isDone()) {
      cancel.accept(DISCONNECTED.summary());
    }
  }

  /** Delays the first start, unless another session already uses the server. */
  void startAfter(CompletableFuture<?> predecessorGone) {
    if (lease.isFirst()) {
      server().startAfter(predecessorGone);
    }
  }

  /** Completes when the calls that are open now have ended. */
  CompletableFuture<?> whenQuiet() {
    return CompletableFuture.allOf(calls.values().toArray(CompletableFuture<?>[]::new));
  }

  /** Cancels open calls. Completes when the process is gone, or at once if others share it. */
  CompletableFuture<Void> release() {
    Status status = disconnected();
    released.complete(status);
    starts.forEach(start -> start.complete(status));
    calls.keySet().forEach(cancel -> cancel.accept(DISCONNECTED.summary()));
    return lease.release();
  }

  /** Returns the status that a session sees after it has released the server. */
  Status disconnected() {
    Instant now = Instant.now();
    return new Status(
        name, ServerState.IDLE, now, null, 0, new Status.Failure(now, DISCONNECTED), false, null);
  }

  @Override
  public void changed(StateTransition transition) {
    if (!released.isDone()) {
      onEvent.accept(new StateEvent(name, transition));
      notifyChannels(Set.of());
    }
  }

  @Override
  public void catalogChanged(Supervisor server, Set<ListKind> lists) {
    notifyChannels(lists);
  }

  @Override
  public void printed(String server, String line) {
    runtime.log(name, "| " + line);
  }

  @Override
  public void warned(String server, String warning) {
    runtime.log(name, warning);
    notifyChannels(Set.of());
  }

  void notifyChannels(Set<ListKind> lists) {
    channels.forEach(channel -> channel.changed(name, lists));
  }

  private CompletableFuture<ServerStatus> awaitStart(CompletableFuture<Status> start) {
    starts.add(start);
    if (released.isDone()) {
      start.complete(released.join());
    }
    return start.thenApplyAsync(
        status -> {
          starts.removeIf(CompletableFuture::isDone);
          Status.Failure failure = status.lastFailure();
          if (status.state() == ServerState.READY
              || status.state() == ServerState.UNRESPONSIVE
              || status.state() == ServerState.DISABLED) {
            return new ServerStatus(status.named(name));
          }
          throw notSent(status, failure == null ? DISCONNECTED : failure.cause());
        },
        runtime.threads);
  }

  private McpException notSent(Status status, FailureCause cause) {
    return new McpException.NotSent(
        name,
        new Outcome.Failed(
                Outcome.Reason.UNAVAILABLE, false, cause, status.named(name), Instant.now())
            .describeOutage());
  }

  private @Nullable Path workspace(ServerDefinition definition, List<Path> roots) {
    Path folder =
        options.workspace != null ? options.workspace : roots.isEmpty() ? null : roots.get(0);
    String server = "MCP server " + Text.quoted(name);
    if (folder == null && definition.needsWorkspace()) {
      throw new McpException.NotSent(
          name,
          server
              + " needs a workspace, and this session has none. Give it one with SessionOptions.withWorkspace.");
    }
    try {
      return folder == null ? null : folder.toRealPath();
    } catch (IOException e) {
      throw new McpException.NotSent(
          name, server + " cannot run in its workspace: " + Text.reason(e) + ".");
    }
  }
}
