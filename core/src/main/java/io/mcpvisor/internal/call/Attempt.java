package io.mcpvisor.internal.call;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Outcome.Reason;
import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.transport.RequestFailure;
import io.mcpvisor.internal.transport.RequestFailure.FailureKind;

/**
 * One sending of a call. It decides what the server's reply, or the lack of one, means for the
 * call.
 */
final class Attempt implements JsonRpcConnection.ReplyHandler {
  private final CallTable calls;
  private final ServerContext context;
  private final Call call;
  private final InitializedConnection connection;

  /** The progress of earlier attempts. The protocol lets progress only increase. */
  private final double earlierProgress;

  Attempt(CallTable calls, ServerContext context, Call call, InitializedConnection connection) {
    this.calls = calls;
    this.context = context;
    this.call = call;
    this.connection = connection;
    this.earlierProgress = call.progress;
  }

  @Override
  public void replied(Message reply) {
    if (call.task != null) {
      return; // The request stays open only for the task's progress.
    }
    call.interruption = null;
    Task task = connection.taskOf(call.request, call.caller, reply);
    if (task != null) {
      requireNonNull(call.sent).awaitLateReply(this);
      call.task = new TaskFollower(calls, context, call, task, connection);
      call.task.start();
      return;
    }
    call.sent = null;
    calls.catalogCache.noteRefusal(call.request.method(), reply);
    calls.questions.noteUrlElicitations(call, reply);
    if (reply.needsInput() && !call.caller.takesRoundTrips()) {
      InputRequiredResolver.resolve(calls, context.serial(), call, reply.result());
    } else if (mustAskForTask(reply)) {
      calls.retry(call, call.request.withParam("task", Json.EMPTY_OBJECT));
    } else {
      calls.end(call, new Outcome.Answered(reply, call.generation, false));
    }
  }

  @Override
  public void lost(RequestFailure failure) {
    FailureKind kind = failure.kind();
    if (call.task != null) {
      return;
    } else if (kind == FailureKind.INTERRUPTED && requireNonNull(call.sent).isOnOpenConnection()) {
      // Only the call's stream is gone, so the server may still be working on it.
      calls.cancelledCalls.add(call, call.sent, context.clock().millis());
    }
    call.sent = null;
    CallerQuestions.withdraw(call);
    if (kind == FailureKind.INTERRUPTED || kind == FailureKind.UNUSABLE_REPLY) {
      call.listener.interrupted(requireNonNull(call.generation));
    }
    // A local process may well die twice before it reads. A remote server's second refusal is
    // final.
    int maxResends = context.server().isRemote() ? 1 : 3;
    if (kind == FailureKind.UNDELIVERED && call.resends++ < maxResends) {
      calls.submit(call);
    } else if (kind == FailureKind.UNDELIVERED || kind == FailureKind.REFUSED) {
      calls.fail(call, Reason.UNAVAILABLE, false, failure.cause());
    } else if (kind == FailureKind.UNUSABLE_REPLY) {
      calls.fail(call, Reason.UNUSABLE_REPLY, true, failure.cause());
    } else if (!call.replayed && calls.mayReplay(call, call.toolWhenSent)) {
      call.replayed = true;
      call.interruption = failure.cause();
      calls.submit(call);
    } else {
      calls.fail(call, Reason.DIED, true, failure.cause());
    }
  }

  @Override
  public void progressed(Message notification) {
    long now = call.isPaused() ? call.pausedAt : context.clock().millis();
    call.deadline = Math.max(call.deadline, Math.min(now + call.timeout, call.finalDeadline));
    Json progress = notification.params().get("progress");
    if (progress.kind() == Json.Kind.NUMBER) {
      double value = Double.parseDouble(progress.toString());
      if (value <= earlierProgress) {
        return;
      }
      call.progress = Math.max(call.progress, value);
    }
    call.listener.notified(notification);
  }

  /** An older client cannot declare the extension that the server has refused its call for. */
  private boolean mustAskForTask(Message reply) {
    return Task.requiresExtension(reply)
        && connection.inlinesTaskResults()
        && call.request.is("tools/call")
        && !call.caller.takesRoundTrips()
        && !call.request.params().has("task");
  }
}
