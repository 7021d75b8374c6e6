package io.mcpvisor.internal.call;

import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The state of one call in a {@link CallTable}, from when it is made until its outcome. */
final class Call {
  final Caller caller;
  final CallListener listener;
  final List<SendCheck> checks;
  final boolean mayReplay;

  /** Whether the caller is told of a task. Any other caller just waits for the task's result. */
  final boolean callerTakesTask;

  /** How long the server may take, in milliseconds. */
  final long timeout;

  /** How long the call may wait before it is sent, in milliseconds. */
  final long waitTimeout;

  /** The message of the next attempt. A round trip adds the caller's answers to it. */
  Message request;

  /** Null unless the call is running. */
  JsonRpcConnection.@Nullable SentRequest sent;

  long sentAt;
  long deadline;

  /** Progress moves the deadline, but not past this time. */
  long finalDeadline;

  /** The server's requests that the caller has not answered. They pause the call's timeout. */
  final List<CompletableFuture<Message>> openQuestions = new ArrayList<>(0);

  long pausedAt;

  /** The process that the call was last sent to. */
  @Nullable Generation generation;

  /** The call's tool, as that process has listed it. */
  Json toolWhenSent = Json.MISSING;

  int resends;
  int roundTrips;

  /** Whether the server has answered {@code input_required}, and the caller is being asked. */
  boolean betweenRounds;

  boolean replayed;
  boolean hasWaited;

  /** Why the first attempt was interrupted. Null unless a replay is yet to be answered. */
  @Nullable FailureCause interruption;

  /** The highest progress that the caller has been told. */
  double progress = Double.NEGATIVE_INFINITY;

  /** Null unless the server runs the call as a task. */
  @Nullable TaskFollower task;

  Call(CallRequest call, CallListener listener, Settings settings) {
    Duration own = call.timeout();
    long maxWait = settings.millis(Setting.WAIT_TIMEOUT);
    this.timeout = own == null ? settings.millis(Setting.CALL_TIMEOUT) : own.toMillis();
    this.waitTimeout = own == null ? maxWait : Math.min(timeout, maxWait);
    this.request = call.message();
    this.caller = call.caller();
    this.callerTakesTask = caller.takesTaskFor(request);
    this.checks = call.checks();
    this.mayReplay = call.mayReplay();
    this.listener = listener;
  }

  boolean hasRunBefore() {
    return replayed || roundTrips > 0 || task != null;
  }

  boolean isPaused() {
    return !openQuestions.isEmpty();
  }

  boolean isSentAs(long id) {
    return sent != null && (sent.id == id || (task != null && task.hasRequest(id)));
  }

  /** Returns until when this call explains the server's silence. */
  long busyUntil(Silence silence, long grace) {
    if (sent == null || sentAt >= silence.firstMissAt()) {
      return Long.MIN_VALUE;
    }
    long until = isPaused() ? Long.MAX_VALUE : deadline;
    // A server that answered a probe during the call is not blocked by it, so it gets less time.
    // So does one that runs a task, which it must answer for while it works.
    return task != null || silence.lastAnsweredProbe() > sent.id
        ? Math.min(until, silence.since() + grace)
        : until;
  }

  boolean isWaiting() {
    return sent == null && !betweenRounds;
  }
}
