package io.mcpvisor.internal.supervision;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.CallTable;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.CatalogCache;
import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.RevisionMemory;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.client.Subscriptions;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a server's process starts and ends, by moving from one {@link Phase} to the next.
 *
 * <p>An <i>instance</i> is one process, or one session with a remote server. An <i>attempt</i> is
 * one stay in {@link Phase#STARTING}: it waits until the last instance is gone, launches a new one,
 * and ends when that is ready or has failed. <i>Demand</i> is a call that finds no ready instance.
 *
 * <p>Commands come from the {@link Supervisor}, and events from the instance and the call table.
 * All of them run on the serial executor, except {@link #status} and {@link #inspect}.
 */
final class Lifecycle implements ServerInstance.Listener, CallTable.Listener, StartGate.Listener {
  private static final FailureCause ASKED_FOR = FailureCause.of("it was asked for");
  private static final String NEEDS_PERSON =
      "; it seems to need a person, so it is tried again only for a call or a restart";

  final CallTable calls;
  final RevisionMemory revisions;
  final StartGate gate;
  final InstanceHolder instance;
  final EraChanger eras;

  /** Completes when the supervisor is closed and its last instance is gone. */
  final CompletableFuture<Void> terminated = new CompletableFuture<>();

  private final ServerContext context;
  private final Transport.Launcher launcher;
  private final CatalogCache catalogCache;
  private final Predicate<Message> broadcast;
  private final PhaseTracker tracker;
  private final RestartPolicy policy;
  private final ProcessRecycler recycler;
  private final DelayedRestart delayedRestart;
  private final IdleTimer idleTimer;
  private final ResettableTimer retryTimer;
  private final List<CompletableFuture<Status>> awaitingStart = new ArrayList<>();

  /** Why the supervisor is draining or closed; null in every other phase. */
  private @Nullable FailureCause closeCause;

  Lifecycle(
      ServerContext context,
      Transport.Launcher launcher,
      StartQueue starts,
      RandomGenerator random,
      CatalogCache catalogCache,
      Subscriptions subscriptions,
      Consumer<StateTransition> onTransition,
      Predicate<Message> broadcast) {
    this.broadcast = broadcast;
    this.context = context;
    this.launcher = launcher;
    this.catalogCache = catalogCache;
    this.policy = new RestartPolicy(context, random);
    this.calls = new CallTable(context, catalogCache, this);
    this.revisions = new RevisionMemory(context, catalogCache.catalog().handshakeResult());
    this.instance =
        new InstanceHolder(
            context,
            () ->
                new ServerInstance(
                    context, launcher, revisions, calls, catalogCache, subscriptions, this));
    this.tracker = new PhaseTracker(context, instance::pid, onTransition);
    this.recycler = new ProcessRecycler(context, calls, this::recycle);
    this.delayedRestart = new DelayedRestart(context, calls, this::restart);
    this.idleTimer = new IdleTimer(context, calls, subscriptions, this::stop);
    this.eras =
        new EraChanger(
            context,
            revisions,
            instance,
            () -> calls.isProcessUsed() || subscriptions.hasAny(),
            this::changeEra);
    this.retryTimer = context.newTimer(this::attempt);
    this.gate = new StartGate(context, starts, instance, this);
  }

  void reconfigure(Settings settings) {
    if (phase().isClosing() || settings.equals(context.settings())) {
      return;
    }
    context.change(settings);
    launcher.reconfigure(settings);
    policy.reset();
    catalogCache.publish();
    switch (phase()) {
      case READY -> idleTimer.start();
      case BACKING_OFF, GIVEN_UP -> attempt();
      default -> {}
    }
  }

  /** Runs a command that may begin an attempt, and completes the result when no start is due. */
  void afterStart(Runnable command, CompletableFuture<Status> result) {
    if (!phase().isClosing()) {
      command.run();
    }
    if (phase() == Phase.STARTING || phase() == Phase.POSTPONED) {
      awaitingStart.add(result);
    } else {
      result.complete(status());
    }
  }

  void start() {
    if (phase() == Phase.IDLE || phase() == Phase.POSTPONED) {
      Duration delay = policy.remainingRetryAfter();
      if (delay.isZero()) {
        attempt();
      } else {
        enter(Phase.POSTPONED, ServerState.IDLE, ASKED_FOR, delay);
      }
    }
  }

  void restart() {
    restart(FailureCause.of("it was restarted on request"));
  }

  void restartWhenQuiet(FailureCause cause) {
    if (!phase().isClosing()) {
      delayedRestart.request(cause);
    }
  }

  private void restart(FailureCause cause) {
    if (phase() != Phase.DISABLED && phase() != Phase.INVALID) {
      revisions.restartRequested();
      launcher.discardSpare();
      instance.end(cause, phase() == Phase.READY);
      boolean isFirstStart = state() == ServerState.IDLE || state() == ServerState.STARTING;
      attempt(isFirstStart ? ServerState.STARTING : ServerState.RESTARTING, cause);
      policy.reset();
    }
  }

  void stop(FailureCause cause) {
    switch (phase()) {
      case POSTPONED, STARTING, READY, UNRESPONSIVE, BACKING_OFF -> endAndEnter(Phase.IDLE, cause);
      case DRAINING -> close(cause);
      default -> {} // A server that was given up must not become idle, or a call would start it.
    }
  }

  void closeWhenQuiet(FailureCause cause) {
    if (calls.noneRuns() || (state() != ServerState.READY && state() != ServerState.UNRESPONSIVE)) {
      close(cause);
    } else {
      closeCause = cause;
      enter(Phase.DRAINING, state(), cause, null);
    }
  }

  void close(FailureCause cause) {
    if (phase() != Phase.CLOSED) {
      closeCause = cause;
      endAndEnter(Phase.CLOSED, cause);
      catalogCache.close();
      if (instance.isEmpty()) {
        gone();
      }
    }
  }

  @Override
  public Status status() {
    return tracker.status();
  }

  @Override
  public void demand() {
    switch (phase()) {
      case STARTING, READY, UNRESPONSIVE, DRAINING -> {}
      case IDLE, POSTPONED -> start();
      case BACKING_OFF, GIVEN_UP -> {
        if (policy.allowsStartOnDemand()) {
          attempt();
        } else if (phase() == Phase.GIVEN_UP || !waitsOutFailedStarts()) {
          calls.failWaiting(lastFailure());
        }
      }
      case INVALID, NEEDS_AUTH -> calls.failWaiting(lastFailure());
      case DISABLED -> calls.failWaiting(FailureCause.of("it is disabled in its settings"));
      case CLOSED -> calls.failWaiting(requireNonNull(closeCause));
    }
    gate.hurry(calls::anyWaits);
  }

  @Override
  public void callEnded(Message request, Outcome outcome) {
    if (phase() == Phase.DRAINING) {
      // This is queued, because the call table may be in the middle of a change.
      context.serial().execute(() -> closeWhenQuiet(requireNonNull(closeCause)));
    }
    requestRecycling(recycler.restartReason(request, outcome));
    recycler.proceedIfQuiet();
    delayedRestart.callEnded();
  }

  @Override
  public void onMemorySample(long bytes) {
    requestRecycling(recycler.restartReason(bytes));
  }

  @Override
  public void opened() {
    tracker.publish(); // The instance now has a pid.
  }

  @Override
  public void inspect(Message message) {
    recycler.errorPatterns.search(message);
  }

  @Override
  public void handshakeCompleted() {
    retryAfter(Duration.ZERO); // The server has accepted us, so an earlier Retry-After is over.
    instance.handshakeCompleted();
  }

  @Override
  public void ready(InitializedConnection initialized) {
    enter(Phase.READY, ServerState.READY, FailureCause.of("it completed its handshake"), null);
    calls.resume(initialized);
  }

  @Override
  public void changeEra() {
    FailureCause cause = FailureCause.of("its clients speak another revision");
    instance.get().discard(cause);
    eras.entered(Phase.STARTING);
    if (phase() != Phase.STARTING) {
      attempt(ServerState.STARTING, cause);
    }
  }

  @Override
  public boolean broadcast(Message notification) {
    return broadcast.test(notification);
  }

  @Override
  public void handshakeRefused(FailureCause cause) {
    instance.end(cause, false);
    fail(cause);
    calls.failWaiting(cause);
  }

  @Override
  public void died(FailureCause cause) {
    if (instance.get().mayHaveFailedOnGuess()) {
      // Some servers exit on the other era's handshake. The same attempt goes on with their own.
      revisions.avoidGuess();
    } else {
      fail(cause);
    }
  }

  @Override
  public void unauthorized(FailureCause cause) {
    tracker.recordFailure(cause);
    if (phase() == Phase.DRAINING) {
      close(requireNonNull(closeCause));
    } else {
      enter(Phase.NEEDS_AUTH, ServerState.NEEDS_AUTH, cause, null);
      calls.failWaiting(cause);
    }
  }

  @Override
  public void retryAfter(Duration wait) {
    policy.retryAfter(wait);
    calls.retryAfter(wait);
  }

  @Override
  public void gone() {
    instance.gone();
    releaseSlotIfUnused();
    if (phase() == Phase.CLOSED) {
      calls.failAll(requireNonNull(closeCause));
      launcher.spareGone().thenRun(() -> terminated.complete(null));
    } else {
      gate.launchIfDue();
    }
  }

  @Override
  public void noSlot(FailureCause cause) {
    if (context.server().scope() == Scope.SHARED) {
      fail(cause);
    } else {
      // The server's session may have left. Its retries would take the slots that others need.
      tracker.recordFailure(cause);
      enter(Phase.IDLE, ServerState.IDLE, cause, null);
      calls.failWaiting(Outcome.Reason.OVERLOADED, cause);
    }
  }

  @Override
  public void startTimedOut(String limit) {
    if (!instance.isLive()) {
      fail(FailureCause.of("its last process was not gone after " + limit));
      return;
    }
    ServerInstance current = instance.get();
    FailureCause cause = current.explain("it was not ready after " + limit);
    current.end(cause, false);
    if (current.mayHaveFailedOnGuess()) {
      revisions.avoidGuess();
    }
    fail(cause);
  }

  @Override
  public void missedProbes(FailureCause cause) {
    if (state() == ServerState.READY) {
      tracker.recordFailure(cause);
      calls.hold();
      enter(unlessDraining(Phase.UNRESPONSIVE), ServerState.UNRESPONSIVE, cause, null);
    }
  }

  @Override
  public void recovered() {
    if (state() == ServerState.UNRESPONSIVE) {
      FailureCause cause = FailureCause.of("it answered again");
      enter(unlessDraining(Phase.READY), ServerState.READY, cause, null);
      calls.resume(instance.get().initialized());
    }
  }

  @Override
  public void frozen(FailureCause cause) {
    // If restarts are off, the process is kept, since it may still wake.
    if (policy.wouldRestart()) {
      instance.end(cause, false);
      fail(cause);
    }
  }

  private void requestRecycling(@Nullable String restartReason) {
    // If restarts are off, the process is kept, since a faulty server is better than none.
    if (restartReason != null && phase() == Phase.READY && policy.wouldRestart()) {
      recycler.request(restartReason);
    }
  }

  /** Counts as a failure, so that a fault that returns leads to backoff and not to a tight loop. */
  private void recycle(String why) {
    FailureCause cause = instance.get().explain(why);
    instance.end(cause, true);
    fail(cause);
  }

  /** Begins an attempt. A server that has failed keeps showing so until it is ready. */
  private void attempt() {
    attempt(state() == ServerState.IDLE ? ServerState.STARTING : state(), ASKED_FOR);
  }

  private void attempt(ServerState shown, FailureCause cause) {
    enter(Phase.STARTING, shown, cause, null);
    gate.launchIfDue();
  }

  /** Handles a lost instance or a failed attempt, as the restart policy decides. */
  private void fail(FailureCause cause) {
    if (phase() == Phase.DRAINING) {
      close(requireNonNull(closeCause));
      return;
    }
    boolean startFailed = phase() == Phase.STARTING;
    if (startFailed) {
      revisions.startFailed();
    }
    RestartPolicy.NextStart decision = policy.afterFailure(startFailed, cause);
    Duration delay = decision.delay();
    if (policy.awaitsPerson()) {
      cause = cause.withSummary(cause.summary() + NEEDS_PERSON);
    }
    if (decision.state() == state()) {
      context.warn("could not start: " + cause.brief()); // No change of state will log this.
    }
    tracker.recordFailure(cause);
    enter(delay == null ? Phase.GIVEN_UP : Phase.BACKING_OFF, decision.state(), cause, delay);
    if (delay == null || (startFailed && !waitsOutFailedStarts())) {
      calls.failWaiting(cause);
    }
    if (delay != null && (delay.isZero() || (calls.anyWaits() && policy.allowsStartOnDemand()))) {
      attempt();
    }
  }

  private void endAndEnter(Phase next, FailureCause cause) {
    instance.end(cause, state() != ServerState.UNRESPONSIVE);
    boolean neverRuns = phase() == Phase.DISABLED || phase() == Phase.INVALID;
    enter(next, neverRuns ? state() : ServerState.IDLE, cause, null);
    calls.failWaiting(cause);
  }

  /** Makes every transition, and sets the timers that belong to the new phase. */
  private void enter(
      Phase next, ServerState shown, FailureCause cause, @Nullable Duration retryIn) {
    if (shown != state()) {
      recycler.cancel();
      policy.setReady(shown == ServerState.READY);
    }
    if (next != Phase.READY && next != Phase.UNRESPONSIVE) {
      delayedRestart.cancel();
    }
    eras.entered(next);
    launcher.setWanted(next.wantsProcess());
    tracker.enter(next, shown, cause, retryIn);
    idleTimer.stop();
    gate.endAttempt(next == Phase.READY);
    releaseSlotIfUnused();
    retryTimer.clear();
    switch (next) {
      case READY -> idleTimer.start();
      case STARTING -> gate.beginAttempt();
      case POSTPONED, BACKING_OFF -> retryTimer.scheduleIn(requireNonNull(retryIn));
      default -> {}
    }
    if (next != Phase.STARTING && next != Phase.POSTPONED) {
      List<CompletableFuture<Status>> waiters = List.copyOf(awaitingStart);
      awaitingStart.clear();
      waiters.forEach(waiter -> waiter.complete(status()));
    }
  }

  /** A server keeps its slot while it restarts, so that no other can take its place. */
  private void releaseSlotIfUnused() {
    if (instance.isEmpty() && phase() != Phase.STARTING && state() != ServerState.RESTARTING) {
      gate.releaseSlot();
    }
  }

  private Phase phase() {
    return tracker.phase();
  }

  private Phase unlessDraining(Phase next) {
    return phase() == Phase.DRAINING ? Phase.DRAINING : next;
  }

  private ServerState state() {
    return status().state();
  }

  private FailureCause lastFailure() {
    return requireNonNull(status().lastFailure()).cause();
  }

  private boolean waitsOutFailedStarts() {
    return context.settings().get(Setting.WAIT_OUT_FAILED_STARTS);
  }
}
