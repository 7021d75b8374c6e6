package io.mcpvisor.internal.supervision;

import static io.mcpvisor.ServerState.DISABLED;
import static io.mcpvisor.ServerState.FAILED;
import static io.mcpvisor.ServerState.IDLE;
import static io.mcpvisor.ServerState.INVALID;
import static io.mcpvisor.ServerState.NEEDS_AUTH;
import static io.mcpvisor.ServerState.READY;
import static io.mcpvisor.ServerState.RESTARTING;
import static io.mcpvisor.ServerState.STARTING;
import static io.mcpvisor.ServerState.UNRESPONSIVE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.link.Cause;
import io.mcpvisor.internal.link.Link;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.time.Alarm;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.Message;
import io.mcpvisor.internal.wire.Revision;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one server. It decides when a process starts and ends; {@link Run} is the
 * life of each, {@link Calls} what callers get, and {@link RestartPolicy} how long to wait.
 */
public final class Supervisor {
  private final Context context;
  private final Link.Launcher launcher;
  private final RestartPolicy policy;
  private final Calls calls;
  private final Inventory inventory;
  private final Subscriptions subscriptions;
  private final Alarm retry;
  private final Alarm startDeadline;
  private final Alarm idleCheck;
  private final Events events = new Events();
  private final List<CompletableFuture<Status>> awaitingStart = new ArrayList<>();
  private final CompletableFuture<Void> allGone = new CompletableFuture<>();

  private ServerState state;
  private Instant since;
  private Status.@Nullable Incident lastFailure;
  private @Nullable Instant nextAttempt;
  private int restarts;

  /** The one process. It stays here until its whole tree is gone, so there are never two. */
  private @Nullable Run run;

  /** Whether a start is under way, or waits for the last process to go. */
  private boolean attempting;

  /** Processes of other supervisors that must be gone before ours may start. */
  private int predecessors;

  /** What the server spoke last, so that a restart need not find out again. */
  private @Nullable Revision revision;

  /** Why it was closed; null until then. */
  private @Nullable Cause closedBy;

  private volatile Status status;

  public Supervisor(
      ServerDefinition server,
      Catalog saved,
      Link.Launcher launcher,
      Clock clock,
      RandomGenerator random,
      Observer observer) {
    this.context = new Context(server, clock, observer);
    this.launcher = launcher;
    this.policy = new RestartPolicy(context, random);
    this.inventory = new Inventory(context, saved, lists -> observer.catalogChanged(this, lists));
    this.subscriptions = new Subscriptions(context, inventory);
    this.calls = new Calls(context, inventory, events);
    this.retry = context.alarm(this::attempt);
    this.startDeadline = context.alarm(this::startTimedOut);
    this.idleCheck = context.alarm(this::stopIfIdle);
    this.revision = saved.greeting() == null ? null : saved.greeting().revision();
    this.since = clock.now();
    this.state = server.settings().get(Setting.DISABLED) ? DISABLED : IDLE;
    if (state == IDLE && server.endpoint() instanceof Endpoint.Invalid invalid) {
      state = INVALID;
      lastFailure = new Status.Incident(since, Cause.of(invalid.problem()));
    }
    this.status = snapshot();
  }

  public ServerDefinition definition() {
    return context.server();
  }

  public String name() {
    return context.server().name();
  }

  public Status status() {
    return status;
  }

  /** What clients get to see. */
  public Catalog catalog() {
    return inventory.shown();
  }

  /** All that it offers, which is what to save. */
  public Catalog wholeCatalog() {
    return inventory.catalog();
  }

  /** Takes new settings with no restart. A server at fault is tried again at once. */
  public void reconfigure(Settings settings) {
    execute(
        () -> {
          if (closedBy == null && !settings.equals(context.settings())) {
            context.change(settings);
            policy.reset();
            inventory.publish();
            if (state == READY) {
              checkIdleness();
            } else if (!attempting && (state == RESTARTING || state == FAILED)) {
              attempt();
            }
          }
        });
  }

  /** Like {@link #close}, but calls that are running get this long to finish. */
  public CompletableFuture<Void> closeWhenQuiet(String why, Duration patience) {
    Clock.Timer limit = context.clock().schedule(patience.toMillis(), () -> close(why));
    execute(() -> calls.whenNoneRuns(() -> close(why)));
    return allGone.thenRun(limit::cancel);
  }

  /**
   * Starts it if it is idle. Completes when the start under way, if any, has succeeded or failed.
   */
  public CompletableFuture<Status> start() {
    return afterStart(
        () -> {
          if (state == IDLE) {
            attempt();
          }
        });
  }

  /** Like {@link #start}, but as for a call: also if it is down, as far as its policy allows. */
  public CompletableFuture<Status> wake() {
    return afterStart(events::demand);
  }

  /** Holds back its next process until another's is gone, so that there are never two copies. */
  public void startAfter(CompletableFuture<?> predecessorGone) {
    execute(() -> predecessors++);
    // On the timer's thread: the future completes under the other supervisor's lock.
    predecessorGone.thenRun(
        () ->
            context
                .clock()
                .schedule(
                    0,
                    () ->
                        execute(
                            () -> {
                              predecessors--;
                              launchIfDue();
                            })));
  }

  /** Sets the roots of a server that is not shared; missing for none. */
  public void setRoots(Json roots) {
    execute(
        () -> {
          if (context.offering().setRoots(roots) && run != null) {
            run.rootsChanged();
          }
        });
  }

  /** Takes the catalog of another process of the same server, for one that never runs itself. */
  public void remember(Catalog catalog) {
    execute(() -> inventory.remember(catalog));
  }

  /** Completes when a list has been read for the first time, or never will be. */
  public CompletableFuture<Void> whenKnown(Listing listing) {
    CompletableFuture<Void> known = new CompletableFuture<>();
    execute(() -> inventory.whenKnown(listing, known));
    return known;
  }

  /** Replaces the process whatever its state, and completes when that has succeeded or failed. */
  public CompletableFuture<Status> restart() {
    return afterStart(
        () -> {
          if (state != DISABLED && state != INVALID) {
            Cause cause = Cause.of("it was restarted on request");
            if (run != null) {
              run.end(cause, state == READY);
            }
            ServerState next = state == IDLE || state == STARTING ? STARTING : RESTARTING;
            attempt(next, cause);
            policy.reset();
          }
        });
  }

  /**
   * Sends a request, now or when the server is ready. The listener may hear the outcome before this
   * returns.
   *
   * @param timeout null for the server's own settings; it also bounds the wait to be sent
   */
  public Call call(
      Message request, Caller caller, @Nullable Duration timeout, CallListener listener) {
    Duration limit = requireNonNullElse(timeout, context.settings().get(Setting.CALL_TIMEOUT));
    Duration wait = context.settings().get(Setting.WAIT_TIMEOUT);
    Duration patience = timeout != null && timeout.compareTo(wait) < 0 ? timeout : wait;
    Call call =
        new Call(
            request,
            caller,
            listener,
            limit,
            patience,
            cancelled -> execute(() -> calls.cancel(cancelled)));
    execute(() -> calls.add(call));
    return call;
  }

  /** Completes when a list is as fresh as the server can be expected to keep it. */
  public CompletableFuture<Void> freshen(Listing listing) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    execute(() -> inventory.freshen(listing, done));
    return done;
  }

  /** How long the server lets a list be cached, in milliseconds. */
  public long ttlMillis(Listing listing) {
    return inventory.ttlMillis(listing);
  }

  /**
   * Tells a subscriber of each update to a resource, across restarts. Completes with the server's
   * refusal, if it makes one.
   */
  public CompletableFuture<Optional<Message>> subscribe(String uri, Consumer<Message> subscriber) {
    CompletableFuture<Optional<Message>> done = new CompletableFuture<>();
    execute(() -> subscriptions.subscribe(uri, subscriber, done));
    return done;
  }

  public void unsubscribe(String uri, Consumer<Message> subscriber) {
    execute(() -> subscriptions.unsubscribe(uri, subscriber));
  }

  /** Notes from which level up someone wants log messages, across restarts. Null withdraws that. */
  public void setLogLevel(Object who, @Nullable String level) {
    execute(() -> subscriptions.setLogLevel(who, level));
  }

  /** Stops it for good. Completes when every call has ended and every process is gone. */
  public CompletableFuture<Void> close(String why) {
    execute(
        () -> {
          if (closedBy != null) {
            return;
          }
          Cause cause = Cause.of(why);
          closedBy = cause;
          if (run != null) {
            run.end(cause, state != UNRESPONSIVE);
          }
          retry.clear();
          nextAttempt = null;
          settle(state == DISABLED || state == INVALID ? state : IDLE, cause);
          calls.failWaiting(cause);
          inventory.close();
          if (run == null) {
            events.gone();
          }
        });
    return allGone.copy();
  }

  private void execute(Runnable task) {
    context.serial().execute(task);
  }

  private CompletableFuture<Status> afterStart(Runnable action) {
    CompletableFuture<Status> result = new CompletableFuture<>();
    execute(
        () -> {
          if (closedBy == null) {
            action.run();
          }
          if (attempting) {
            awaitingStart.add(result);
          } else {
            result.complete(status);
          }
        });
    return result;
  }

  private void attempt() {
    attempt(state == IDLE ? STARTING : state, Cause.of("it was asked for"));
  }

  private void attempt(ServerState waitingIn, Cause cause) {
    restarts += waitingIn == STARTING ? 0 : 1;
    attempting = true;
    nextAttempt = null;
    retry.clear();
    startDeadline.ringIn(context.settings().get(Setting.START_TIMEOUT));
    changeState(waitingIn, cause);
    launchIfDue();
  }

  private void launchIfDue() {
    if (attempting && run == null && predecessors == 0) {
      run = new Run(context, launcher, revision, calls, inventory, subscriptions, events);
    }
  }

  private void checkIdleness() {
    idleCheck.clear();
    if (context.settings().has(Setting.IDLE_TIMEOUT)) {
      idleCheck.ringIn(context.settings().get(Setting.IDLE_TIMEOUT));
    }
  }

  private void stopIfIdle() {
    Duration timeout = context.settings().get(Setting.IDLE_TIMEOUT);
    long idleAt =
        (subscriptions.hasAny() ? context.clock().millis() : calls.lastUsedAt())
            + timeout.toMillis();
    if (idleAt > context.clock().millis()) {
      idleCheck.ringAt(idleAt);
    } else {
      Cause cause =
          Cause.of("it had no call for " + context.settings().describe(Setting.IDLE_TIMEOUT));
      requireNonNull(run).end(cause, true);
      changeState(IDLE, cause);
    }
  }

  private void startTimedOut() {
    Run current = run;
    String limit = context.settings().describe(Setting.START_TIMEOUT);
    if (current == null || current.isEnding()) {
      fail(Cause.of("its last process was not gone after " + limit));
      return;
    }
    Cause cause = current.explain("it was not ready after " + limit);
    current.end(cause, false);
    if (current.probeIsSuspect()) {
      revision = Revision.LATEST_STATEFUL;
    }
    fail(cause);
  }

  /** The process is lost, or a start has failed. */
  private void fail(Cause cause) {
    boolean ofAStart = attempting;
    if (ofAStart && revision != null && revision.isStateless()) {
      revision = null; // It may have gone back to a release that cannot bear the probe.
    }
    RestartPolicy.Verdict verdict = policy.afterFailure(ofAStart);
    Duration delay = verdict.delay();
    lastFailure = new Status.Incident(context.clock().now(), cause);
    nextAttempt = delay == null ? null : lastFailure.at().plus(delay);
    if (verdict.state() == state) {
      context.warn("could not start: " + cause.brief());
    }
    settle(verdict.state(), cause);
    if (ofAStart) {
      calls.failWaiting(cause);
    }
    if (delay != null && (delay.isZero() || (calls.anyWaits() && policy.allowsStartOnDemand()))) {
      attempt();
    } else if (delay != null) {
      retry.ringIn(delay);
    } else {
      calls.failWaiting(cause);
    }
  }

  /** Enters a state in which no start is under way, and tells those who waited for one. */
  private void settle(ServerState next, Cause cause) {
    attempting = false;
    startDeadline.clear();
    changeState(next, cause);
    List<CompletableFuture<Status>> waiters = List.copyOf(awaitingStart);
    awaitingStart.clear();
    waiters.forEach(waiter -> waiter.complete(status));
  }

  /** The one place where the state changes. */
  private void changeState(ServerState next, Cause cause) {
    ServerState previous = state;
    if (next == previous) {
      status = snapshot();
      return;
    }
    if (next == READY) {
      policy.becameReady();
      checkIdleness();
    } else if (previous == READY) {
      policy.leftReady();
      idleCheck.clear();
    }
    state = next;
    since = context.clock().now();
    status = snapshot();
    context.observer().changed(new Transition(name(), since, previous, next, cause));
  }

  private Status snapshot() {
    return new Status(
        name(),
        state,
        since,
        run == null ? null : run.pid(),
        restarts,
        lastFailure,
        attempting,
        nextAttempt);
  }

  /** What the run and the calls report. */
  private final class Events implements Run.Owner, Calls.Owner {
    @Override
    public Status status() {
      return status;
    }

    @Override
    public void demand() {
      if (closedBy != null) {
        calls.failWaiting(closedBy);
      } else if (state == DISABLED) {
        calls.failWaiting(Cause.of("it is disabled in its settings"));
      } else if (attempting || state == READY || state == UNRESPONSIVE) {
        return;
      } else if (state != INVALID && state != NEEDS_AUTH && policy.allowsStartOnDemand()) {
        attempt();
      } else {
        calls.failWaiting(requireNonNull(lastFailure).cause());
      }
    }

    @Override
    public void opened() {
      status = snapshot();
    }

    @Override
    public void greeted(Revision spoken) {
      revision = spoken;
      retryAfter(Duration.ZERO); // Whatever it asked for before, it has let us in.
    }

    @Override
    public void ready(Peer peer) {
      settle(READY, Cause.of("it completed its handshake"));
      calls.resume(peer);
    }

    @Override
    public void refused(Cause cause) {
      revision = null;
      requireNonNull(run).end(cause, false);
      fail(cause);
    }

    @Override
    public void died(Cause cause) {
      if (requireNonNull(run).probeIsSuspect()) {
        // No crash: the same attempt goes on, the old way, once this process is gone.
        revision = Revision.LATEST_STATEFUL;
      } else {
        fail(cause);
      }
    }

    @Override
    public void unauthorized(Cause cause) {
      lastFailure = new Status.Incident(context.clock().now(), cause);
      settle(NEEDS_AUTH, cause);
      calls.failWaiting(cause);
    }

    @Override
    public void retryAfter(Duration wait) {
      policy.retryAfter(wait);
      calls.retryAfter(wait);
    }

    @Override
    public void gone() {
      run = null;
      if (closedBy != null) {
        calls.failAll(closedBy);
        allGone.complete(null);
      } else {
        launchIfDue();
      }
    }

    @Override
    public void missedProbes() {
      if (state == READY) {
        Cause cause = silence();
        lastFailure = new Status.Incident(context.clock().now(), cause);
        calls.hold();
        changeState(UNRESPONSIVE, cause);
      }
    }

    @Override
    public void recovered() {
      if (state == UNRESPONSIVE) {
        changeState(READY, Cause.of("it answered again"));
        calls.resume(requireNonNull(run).peer());
      }
    }

    @Override
    public void frozen() {
      // A server that may yet wake is better than one that nothing would start again.
      if (policy.wouldRestart()) {
        Cause cause = silence();
        requireNonNull(run).end(cause, false);
        fail(cause);
      }
    }

    private Cause silence() {
      return requireNonNull(run)
          .explain(
              "it stopped answering, and missed "
                  + context.settings().get(Setting.PROBE_MISSES)
                  + " probes in a row");
    }
  }
}
