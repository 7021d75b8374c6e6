package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Launches the process of an attempt when it may, and reports when the attempt has taken too long.
 * A launch needs a turn and a slot of the {@link StartQueue}, and no predecessor may run.
 */
final class StartGate {
  interface Listener {
    void noSlot(FailureCause cause);

    /** {@code limit} names the time that has passed, and its setting. */
    void startTimedOut(String limit);
  }

  /** A start that is silent for this long gives up its turn, so that a hung one blocks nobody. */
  private static final long SILENT_TURN_MILLIS = 15_000;

  /** The same for a program that reads its stdin, since that has been downloaded. */
  private static final long SILENT_READER_MILLIS = 250;

  private final ServerContext context;
  private final StartQueue queue;
  private final InstanceHolder instance;
  private final Listener listener;
  private final Runnable turn;
  private final ResettableTimer deadline;
  private final ResettableTimer turnEnd;
  private final ResettableTimer refusal;

  /** Counts the processes of other supervisors that must be gone before ours may start. */
  private int predecessors;

  private boolean attempting;
  private boolean needsTurns = true;
  private boolean hasSlot;
  private long begunAt;
  private boolean awaitingTurn;

  /** Whether the attempt has no process yet, because it waits for its turn or for a predecessor. */
  private volatile boolean awaitingLaunch;

  StartGate(ServerContext context, StartQueue queue, InstanceHolder instance, Listener listener) {
    this.context = context;
    this.queue = queue;
    this.instance = instance;
    this.listener = listener;
    // A turn is granted under another supervisor's lock, so a timer's thread takes over.
    this.turn = () -> context.clock().schedule(0, () -> context.serial().execute(this::turnCame));
    this.deadline = context.newTimer(this::checkDeadline);
    this.turnEnd = context.newTimer(this::endTurnIfSilent);
    this.refusal = context.newTimer(this::refuse);
  }

  /** Begins an attempt. Its timeout counts from when it has its turn. */
  void beginAttempt() {
    attempting = true;
    awaitingLaunch = true;
    awaitingTurn = needsTurns && !queue.requestTurn(turn);
    if (!awaitingTurn) {
      startTimers();
    }
  }

  /** Ends the attempt, if there is one. A server that has been ready takes no more turns. */
  void endAttempt(boolean isReady) {
    if (needsTurns) {
      queue.releaseTurn(turn);
    }
    attempting = false;
    awaitingLaunch = false;
    needsTurns &= !isReady;
    awaitingTurn = false;
    deadline.clear();
    turnEnd.clear();
    refusal.clear();
  }

  /** Gives the attempt the next turn, or lets it start with none if a call is waiting. */
  void hurry(BooleanSupplier callWaits) {
    if (awaitingTurn && callWaits.getAsBoolean()) {
      queue.releaseTurn(turn);
      open();
    } else if (awaitingTurn) {
      queue.hurry(turn);
    }
  }

  /** Returns whether the attempt waits to launch, or its process is busy. Thread-safe. */
  boolean showsProgress(Duration within) {
    return awaitingLaunch || instance.isBusy(within);
  }

  void launchIfDue() {
    if (attempting && instance.isEmpty() && !awaitingTurn && predecessors == 0) {
      hasSlot = hasSlot || queue.tryTakeSlot();
      if (hasSlot) {
        awaitingLaunch = false;
        instance.launch();
      } else {
        refusal.scheduleIn(Duration.ZERO); // A direct call could recurse through the next attempt.
      }
    }
  }

  void releaseSlot() {
    if (hasSlot) {
      hasSlot = false;
      queue.releaseSlot();
    }
  }

  void predecessorRuns() {
    predecessors++;
  }

  void predecessorIsGone() {
    predecessors--;
    launchIfDue();
  }

  private void turnCame() {
    if (awaitingTurn && queue.isGranted(turn)) {
      open();
    }
  }

  private void open() {
    awaitingTurn = false;
    startTimers();
    launchIfDue();
  }

  private void startTimers() {
    begunAt = context.clock().millis();
    deadline.scheduleIn(context.settings().get(Setting.START_TIMEOUT));
    if (needsTurns) {
      turnEnd.scheduleAt(begunAt + SILENT_READER_MILLIS);
    }
  }

  private void endTurnIfSilent() {
    long silence = Math.min(instance.millisSinceOutput(), context.clock().millis() - begunAt);
    if (silence < (instance.hasReadInput() ? SILENT_READER_MILLIS : SILENT_TURN_MILLIS)) {
      turnEnd.scheduleIn(Duration.ofMillis(SILENT_READER_MILLIS));
    } else {
      queue.releaseTurn(turn);
    }
  }

  /** Output renews the timeout, as progress does for a call. */
  private void checkDeadline() {
    long timeout = context.settings().millis(Setting.START_TIMEOUT);
    long factor = Math.min(context.settings().get(Setting.MAX_TIMEOUT_FACTOR), 1 << 20);
    long leftByOutput = timeout - instance.millisSinceOutput();
    long left = Math.min(leftByOutput, begunAt + timeout * factor - context.clock().millis());
    if (left > 0) {
      deadline.scheduleIn(Duration.ofMillis(left));
      return;
    }
    if (queue.isGranted(turn)) {
      queue.narrow();
    }
    String limit = context.settings().describe(Setting.START_TIMEOUT);
    listener.startTimedOut(
        leftByOutput > 0 && factor > 1
            ? limit
                + ", renewed by its output to a factor of "
                + context.settings().describe(Setting.MAX_TIMEOUT_FACTOR)
            : limit);
  }

  private void refuse() {
    if (!hasSlot) {
      listener.noSlot(
          FailureCause.of(
              "the number of server processes is at its limit of " + queue.describeSlots()));
    }
  }
}
