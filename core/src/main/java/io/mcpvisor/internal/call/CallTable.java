package io.mcpvisor.internal.call;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Outcome.Reason;
import io.mcpvisor.internal.catalog.CatalogCache;
import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.concurrent.SerialExecutor;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Queues, sends, times out and replays the calls of one server. Each call gets one {@link Outcome}.
 *
 * <p>A call is <i>open</i> until its outcome. An open call <i>waits</i> if it has not been sent,
 * <i>runs</i> while the server has it, or is <i>between rounds</i> while its caller is asked for
 * input. A call that provably never reached the server is <i>resent</i>, which is always safe. A
 * call that the server may have acted on is <i>replayed</i> at most once, and only if {@link
 * ReplayCheck} allows it. Otherwise it fails, and says that it may have run. A call that the server
 * runs as a task stays open until that task ends; see {@link TaskFollower}.
 *
 * <p>{@link #send} passes a call to the connection, which gives it an id and the form of the
 * server's revision, and hands it to {@link Transport#send}. An {@link Attempt} takes the reply.
 * Only {@link #call} may be used from outside the serial executor.
 */
public final class CallTable {
  /** What the table needs from the supervisor. */
  public interface Listener {
    Status status();

    /** Reports that a call has to wait, because no instance is ready. */
    void demand();

    void callEnded(Message request, Outcome outcome);
  }

  final CallerQuestions questions;

  final CatalogCache catalogCache;
  final CancelledCallTracker cancelledCalls;
  private final Clock clock;
  private final ServerContext context;
  private final Listener listener;
  private final SerialExecutor serial;
  private final ResettableTimer expiry;

  /** The open calls, oldest first. */
  private final Set<Call> open = new LinkedHashSet<>();

  /** Null while the server takes no calls. */
  private @Nullable InitializedConnection connection;

  /**
   * The parts that make new calls wait although the server is ready, so that it can be restarted.
   */
  private final Set<Object> pausedBy = new HashSet<>(0);

  /** Whether the current process has had a call, and so may have state that a caller relies on. */
  private boolean processUsed;

  private Generation generation;
  private long retryNotBefore;
  private long lastEndedAt;

  public CallTable(ServerContext context, CatalogCache catalogCache, Listener listener) {
    this.catalogCache = catalogCache;
    this.questions = new CallerQuestions(context, this::setDeadline);
    this.clock = context.clock();
    this.context = context;
    this.serial = context.serial();
    this.listener = listener;
    this.expiry = context.newTimer(this::expire);
    this.generation = new Generation(0, clock.now());
    this.cancelledCalls =
        new CancelledCallTracker(clock, context.settings().get(Setting.MAX_CALLS));
  }

  /** Adds a call. Any thread may call this. */
  public CallHandle call(CallRequest request, CallListener callListener) {
    Call call = new Call(request, callListener, context.settings());
    serial.execute(() -> add(call));
    return reason -> serial.execute(() -> cancel(call, reason));
  }

  private void add(Call call) {
    boolean full = open.size() >= context.settings().get(Setting.MAX_CALLS);
    open.add(call);
    if (full) {
      fail(
          call,
          Reason.OVERLOADED,
          false,
          FailureCause.of(
              "its calls waiting or running are at the limit of "
                  + context.settings().describe(Setting.MAX_CALLS)));
    } else {
      submit(call);
    }
  }

  private void cancel(Call call, String reason) {
    if (open.contains(call)) {
      long graceEnds = clock.millis() + context.settings().millis(Setting.BUSY_GRACE);
      boolean delivered = abandon(call, reason, Math.min(call.deadline, graceEnds));
      end(call, new Outcome.Cancelled(delivered || call.hasRunBefore()));
    }
  }

  /** Sends the calls that wait, and from now on each new one. */
  public void resume(InitializedConnection ready) {
    connection = ready;
    waiting().forEach(call -> send(call, ready));
  }

  /** Begins or ends one part's pause. New calls wait until every part has ended its own. */
  public void setPaused(Object by, boolean pause) {
    if (pause) {
      pausedBy.add(by);
    } else if (pausedBy.remove(by) && pausedBy.isEmpty() && connection != null) {
      resume(connection);
    }
  }

  /** Makes new calls wait. A running call stays open until its connection answers or loses it. */
  public void hold() {
    connection = null;
  }

  /** Notes how long the transport holds calls back. A call that would wait too long then fails. */
  public void retryAfter(Duration wait) {
    retryNotBefore = clock.millis() + wait.toMillis();
  }

  /** Begins a new generation, because a process that had been ready is gone with its state. */
  public void processReplaced(FailureCause cause) {
    generation = generation.next(clock.now());
    processUsed = false;
    tasks().forEach(task -> task.connectionClosed(cause));
  }

  public boolean isProcessUsed() {
    return processUsed;
  }

  /** Returns when the last call ended, or the current time if a call is open. */
  public long lastUsedAt() {
    return open.isEmpty() ? lastEndedAt : clock.millis();
  }

  public boolean noneRuns() {
    return open.stream().allMatch(Call::isWaiting);
  }

  /** Returns whether the server cannot be working on a call, not even on a cancelled one. */
  public boolean isQuiet() {
    return noneRuns() && !cancelledCalls.involvesOtherThan(this);
  }

  public boolean anyWaits() {
    return open.stream().anyMatch(Call::isWaiting);
  }

  /** Returns when the oldest request was sent that awaits its reply, or nothing if none does. */
  public OptionalLong runningSince() {
    return open.stream()
        .filter(call -> call.sent != null && call.task == null)
        .mapToLong(call -> call.sentAt)
        .min();
  }

  public void failWaiting(FailureCause cause) {
    failWaiting(Reason.UNAVAILABLE, cause);
  }

  public void failWaiting(Reason reason, FailureCause cause) {
    waiting().forEach(call -> fail(call, reason, false, cause));
    if (open.isEmpty()) {
      expiry.clear();
    }
  }

  /** Ends every call, because the supervisor is closed. */
  public void failAll(FailureCause cause) {
    List.copyOf(open).forEach(call -> fail(call, Reason.UNAVAILABLE, call.sent != null, cause));
    expiry.clear();
  }

  /**
   * Returns the time before which missed probes must not cause a restart. A single-threaded server
   * cannot answer probes during a call.
   */
  public long busyUntil(Silence silence) {
    long grace = context.settings().millis(Setting.BUSY_GRACE);
    return open.stream()
        .mapToLong(call -> call.busyUntil(silence, grace))
        .reduce(cancelledCalls.busyUntil(silence), Math::max);
  }

  /**
   * Returns the calls that may have made the server send a request or a log message, oldest first.
   * If the transport does not name the call, the list is empty unless all running and recently
   * cancelled calls belong to one session. One client must never see another's question.
   */
  List<Call> candidatesFor(long relatedRequest) {
    List<Call> running = running();
    if (running.isEmpty() || relatedRequest != Transport.UNRELATED) {
      return running.stream().filter(call -> call.isSentAs(relatedRequest)).toList();
    }
    Object session = running.get(0).caller.session();
    boolean isAlone =
        running.stream().allMatch(call -> call.caller.session() == session)
            && !cancelledCalls.involvesOtherThan(session);
    return isAlone ? running : List.of();
  }

  List<Call> running() {
    return open.stream().filter(call -> call.sent != null).toList();
  }

  List<TaskFollower> tasks() {
    return open.stream().flatMap(call -> Stream.ofNullable(call.task)).toList();
  }

  boolean isRunning(Call call) {
    return call.sent != null && open.contains(call);
  }

  void submit(Call call) {
    call.sent = null;
    long retryAfterLeft = retryNotBefore - clock.millis();
    if (retryAfterLeft > call.waitTimeout) {
      fail(
          call,
          Reason.OVERLOADED,
          false,
          FailureCause.of(
              "it has asked to be left alone for another "
                  + Units.duration(Duration.ofMillis(retryAfterLeft))
                  + " (Retry-After)"));
    } else if (connection != null
        && (pausedBy.isEmpty() || call.roundTrips > 0 || call.task != null)) {
      send(call, connection);
    } else {
      setDeadline(call, clock.millis() + call.waitTimeout);
      call.hasWaited = true;
      boolean isDown = call.interruption != null || listener.status().state().isFault();
      call.listener.reached(isDown ? Stage.WAITING_FOR_RESTART : Stage.WAITING);
      listener.demand();
    }
  }

  /** Runs the call's checks, and returns whether one of them has ended the call. */
  private boolean endIfDenied(Call call) {
    for (SendCheck check : call.checks) {
      Outcome.Denied denial = check.denial();
      if (denial != null && call.hasRunBefore()) {
        String why = denial.error().error().get("message").text();
        fail(call, Reason.UNAVAILABLE, true, FailureCause.of("the call could not go on. " + why));
        return true;
      } else if (denial != null) {
        end(call, denial);
        return true;
      }
    }
    return false;
  }

  private void send(Call call, InitializedConnection to) {
    serial.assertInside();
    processUsed |= !call.request.is("ping");
    if (call.task != null) {
      call.task.resume(to);
      return;
    }
    // A definition from an earlier process says nothing about the process that runs now.
    String name = call.request.params().get("name").text();
    Json tool = catalogCache.currentTool(name);
    if (endIfDenied(call)) {
      return;
    } else if (tool.isMissing()
        && catalogCache.catalog().tool(name).isObject()
        && call.checks.stream().anyMatch(SendCheck::needsDefinition)) {
      fail(
          call,
          Reason.UNAVAILABLE,
          false,
          FailureCause.of(
              "it has not listed its tools since it started, and a check of this call depends on the tool's definition"));
      return;
    } else if (call.interruption != null && !mayReplay(call, tool)) {
      fail(call, Reason.DIED, true, call.interruption);
      return;
    }
    if (call.interruption != null || call.hasWaited) {
      call.listener.reached(call.interruption != null ? Stage.REPLAYED : Stage.SENT);
    }
    call.hasWaited = false;
    call.toolWhenSent = tool;
    call.generation = generation;
    call.sentAt = clock.millis();
    call.finalDeadline =
        call.sentAt
            + call.timeout * Math.min(context.settings().get(Setting.MAX_TIMEOUT_FACTOR), 1 << 20);
    setDeadline(call, call.sentAt + call.timeout);
    call.sent = to.forward(call.request, tool, call.caller, new Attempt(this, context, call, to));
  }

  /** Sends a call again with the input that the server asked for, unless it has ended. */
  void retry(Call call, Message request) {
    if (open.contains(call)) {
      call.request = request;
      submit(call);
    }
  }

  boolean mayReplay(Call call, Json tool) {
    return call.mayReplay
        && ReplayCheck.allows(context.settings().get(Setting.REPLAY), call.request, tool);
  }

  void setDeadline(Call call, long millis) {
    call.deadline = millis;
    expiry.scheduleBy(millis);
  }

  private void expire() {
    long now = clock.millis();
    for (Call call : List.copyOf(open)) {
      if (call.isPaused()) {
        continue;
      }
      if (call.deadline > now) {
        expiry.scheduleBy(call.deadline);
      } else if (call.sent == null) {
        fail(
            call,
            Reason.UNAVAILABLE,
            false,
            TimeoutMessages.unsent(call, listener.status(), context.settings()));
      } else {
        FailureCause cause = TimeoutMessages.unanswered(call, now, context.settings());
        fail(call, Reason.TIMEOUT, abandon(call, cause.summary(), now), cause);
      }
    }
  }

  /** Cancels a call at the server, and returns whether the server may have received it. */
  private boolean abandon(Call call, String reason, long busyUntil) {
    if (call.task != null) {
      call.task.cancel();
      return true;
    }
    JsonRpcConnection.SentRequest sent = call.sent;
    boolean delivered = sent != null && sent.cancel(reason);
    if (sent != null && delivered && sent.isOnOpenConnection()) {
      cancelledCalls.add(call, sent, busyUntil);
      call.listener.interrupted(requireNonNull(call.generation));
    }
    return delivered;
  }

  void fail(Call call, Reason reason, boolean mayHaveRun, FailureCause cause) {
    end(
        call,
        new Outcome.Failed(
            reason, mayHaveRun || call.hasRunBefore(), cause, listener.status(), clock.now()));
  }

  /** Ends a call, unless it has ended. Every outcome passes through here. */
  void end(Call call, Outcome outcome) {
    serial.assertInside();
    if (open.remove(call)) {
      lastEndedAt = clock.millis();
      CallerQuestions.withdraw(call);
      call.listener.ended(outcome);
      if (call.task != null) {
        call.task.stop();
      }
      listener.callEnded(call.request, outcome);
    }
  }

  private List<Call> waiting() {
    return open.stream().filter(Call::isWaiting).toList();
  }

  /**
   * Runs the action if no call runs. The test is queued, because the table may be in the middle of
   * a change.
   */
  public void runIfNoneRuns(Runnable action) {
    context
        .serial()
        .execute(
            () -> {
              if (noneRuns()) {
                action.run();
              }
            });
  }
}
