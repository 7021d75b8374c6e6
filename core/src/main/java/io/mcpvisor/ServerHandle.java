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
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One named server in one session. It holds the lease, and the session's open calls. */
final class ServerHandle implements SupervisorListener {
  static final FailureCause DISCONNECTED = FailureCause.of("it was disconnected from this session");

  private static final int MAX_CONVERSATIONS = 10_000;
  private static final Object NO_CONVERSATION = new Object();

  final String name;

  final PoolRuntime runtime;
  final SessionOptions options;
  final ServerLists lists = new ServerLists(this);

  /** Completes when the session has released the server. */
  private final CompletableFuture<Status> released = new CompletableFuture<>();

  private final Lease lease;
  private final Caller caller;
  private final SessionEvents events;

  /**
   * The server as its spec and the session's defaults define it, before a workspace is filled in.
   */
  private volatile ServerDefinition definition;

  /**
   * The callers that have used a process, oldest first. Calls with no conversation count as one.
   */
  private final Map<Object, Caller> conversations =
      Collections.synchronizedMap(
          new LinkedHashMap<>(4, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Object, Caller> eldest) {
              return size() > MAX_CONVERSATIONS;
            }
          });

  /** The callers that have used the server which this one has replaced, and have yet to be told. */
  private final Set<Object> untold = ConcurrentHashMap.newKeySet();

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

    this.runtime = owner.runtime;
    this.options = owner.options;
    this.events = owner.events;
    this.channels = owner.channels;
    this.caller = new Caller(owner, new CallerKey(), options.capabilities(), null, false);

    this.definition = spec.define(name, options.settings);
    Scope scope = definition.scope();
    Path workspace = scope == Scope.SHARED ? null : workspace(definition, roots);
    Object sharedBy = scope == Scope.SESSION ? owner : requireNonNullElse(workspace, Scope.SHARED);
    ServerDefinition placed = workspace == null ? definition : definition.in(workspace);
    this.lease =
        spec.launcher != null
            ? runtime.pool.lease(placed, spec.launcher, sharedBy, this)
            : runtime.pool.lease(placed, sharedBy, Catalog.UNKNOWN, this);
    CompletableFuture<Void> predecessor = runtime.exiting.get(placed.endpoint());
    if (predecessor != null) {
      startAfter(predecessor);
    }
    if (server().status().state() == ServerState.INVALID) {
      runtime.log(Level.WARNING, name, status().toString()); // No change of state will log this.
    }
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
    return describe(server().status());
  }

  /** Returns the status as it is, or as it was when the session released the server. */
  Status lastStatus() {
    return released.getNow(server().status());
  }

  boolean has(ServerSpec spec) {
    return definition.equals(spec.define(name, options.settings));
  }

  /**
   * Returns whether the server is down, and has never been up. Its name is then free for a
   * corrected spec.
   */
  boolean hasNeverWorked() {
    return server().status().state().isFault() && server().catalog().handshakeResult() == null;
  }

  /**
   * Takes a spec that differs only in settings which need no restart. Returns false for any other,
   * or if the process is shared.
   */
  boolean tryChangeTo(ServerSpec spec) {
    ServerDefinition next = spec.define(name, options.settings);
    boolean changes = definition.runsAs(next) && runtime.pool.reconfigure(lease, next.settings());
    definition = changes ? next : definition;
    return changes;
  }

  /** Notes that the callers of the server which this one replaces have lost their state. */
  void succeed(ServerHandle old) {
    untold.addAll(List.of(old.conversations.keySet().toArray()));
    untold.addAll(old.untold);
  }

  CompletableFuture<ToolResult> callTool(String tool, Json arguments, CallOptions callOptions) {
    if (tool.isBlank()) {
      throw new IllegalArgumentException("The tool's name is empty. Use a name from listTools.");
    }
    CompletableFuture<ToolResult> result =
        call(
            "tools/call",
            Json.object("name", tool).with("arguments", arguments),
            callOptions,
            answered -> {
              boolean isReplaced =
                  untold.remove(requireNonNullElse(callOptions.conversation, NO_CONVERSATION))
                      && definition.settings().get(Setting.RESTART_NOTICE);
              return new ToolResult(
                  name, answered.reply().result(), answered.stateLost() || isReplaced);
            });
    events.follow(name, tool, result);
    return result;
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

  <T> CompletableFuture<T> call(
      String method, Json params, CallOptions callOptions, Function<Outcome.Answered, T> convert) {
    retryWithNewHeaders(Duration.ZERO);
    Caller asking =
        conversations.computeIfAbsent(
            requireNonNullElse(callOptions.conversation, NO_CONVERSATION),
            id ->
                new Caller(caller.session(), new CallerKey(), caller.capabilities(), null, false));
    Message request =
        Message.of(
                method,
                callOptions.meta.isMissing() ? params : params.with("_meta", callOptions.meta))
            .withMeta("progressToken", callOptions.progress == null ? null : 0);
    PendingCall<T> pending = new PendingCall<>(this, callOptions, convert);
    // A caller that blocks is woken by the thread that reads the reply, with no third thread
    // between.
    Executor executor = callOptions.isAwaited ? Runnable::run : runtime.newCallbackQueue();
    CallHandle call =
        runtime.pipeline.call(
            new CallRequest(Principal.ANYONE, asking, request, callOptions.timeout, executor),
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

  /**
   * Connects again to a server that refused its headers at least this long ago, since the supplier
   * may have a new token by now. Returns whether it does.
   */
  boolean retryWithNewHeaders(Duration pause) {
    Status status = server().status();
    boolean retries =
        status.state() == ServerState.NEEDS_AUTH
            && definition.endpoint() instanceof Endpoint.Remote remote
            && remote.moreHeaders() != null
            && (pause.isZero() || status.since().plus(pause).isBefore(Instant.now()));
    if (retries) {
      server().restart();
    }
    return retries;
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
    CompletableFuture<Void> gone = lease.release();
    if (definition.scope() == Scope.SESSION && !definition.isRemote()) {
      Endpoint endpoint = server().definition().endpoint();
      CompletableFuture<Void> all = runtime.exiting.merge(endpoint, gone, CompletableFuture::allOf);
      all.thenRun(() -> runtime.exiting.remove(endpoint, all));
    }
    return gone;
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
      events.stateChanged(new StateEvent(name, transition));
      notifyChannels(Set.of());
    }
  }

  @Override
  public void catalogChanged(Supervisor server, Set<ListKind> lists) {
    if (lists.contains(ListKind.TOOLS)) {
      events.tell(listener -> listener.toolsChanged(name));
    }
    notifyChannels(lists);
  }

  @Override
  public void printed(String server, String line) {
    events.printed(name, line);
  }

  @Override
  public void warned(String server, String warning) {
    runtime.log(Level.WARNING, name, warning);
    notifyChannels(Set.of());
  }

  void notifyChannels(Set<ListKind> lists) {
    channels.forEach(channel -> channel.changed(name, lists));
  }

  CompletableFuture<ServerStatus> awaitStart(CompletableFuture<Status> start) {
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
            return describe(status);
          }
          throw notSent(status, failure == null ? DISCONNECTED : failure.cause());
        },
        runtime.threads);
  }

  /**
   * A server that cannot list its tools is of no use although it is ready, so that counts as its
   * last failure.
   */
  private ServerStatus describe(Status status) {
    FailureCause problem = server().listProblem(ListKind.TOOLS);
    Status.Failure failure =
        problem == null ? status.lastFailure() : new Status.Failure(status.since(), problem);
    return new ServerStatus(
        new Status(
            name,
            status.state(),
            status.since(),
            status.pid(),
            status.restarts(),
            failure,
            status.attempting(),
            status.nextAttempt()),
        server().catalog().handshakeResult(),
        definition.settings().get(Setting.OPTIONAL));
  }

  McpException notSent(Status status, FailureCause cause) {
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
