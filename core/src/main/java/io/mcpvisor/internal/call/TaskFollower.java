package io.mcpvisor.internal.call;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.RequestFailure;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a call that the server runs as a task, until the task's result is the call's outcome. The
 * call stays open meanwhile, so it counts as work, and fails if its process dies. It is never sent
 * again.
 *
 * <p>A <i>poll</i> is a {@code tasks/get}. The follower polls when its caller does. It also polls
 * by itself, because the caller may never come back. Each answer renews the call's timeout.
 */
final class TaskFollower implements TaskHandle {
  private static final long DEFAULT_POLL_MILLIS = 1000;
  private static final long SHORTEST_POLL_MILLIS = 100;
  private static final long LONGEST_POLL_MILLIS = 30_000;

  /** The most requests of a caller, and the most requests of the server, that are open at once. */
  private static final int MAX_OPEN = 64;

  final Call call;
  private final CallTable calls;
  private final ServerContext context;
  private final ResettableTimer pollTimer;
  private final long startedAt;
  private final boolean takesUpdates;

  /** The keys of the server's {@code inputRequests} that the caller has been asked. */
  private final Set<String> askedKeys = new HashSet<>(0);

  private Task task;

  /** Null while a remote server is being reconnected, and after the call has ended. */
  private @Nullable InitializedConnection connection;

  private JsonRpcConnection.@Nullable SentRequest poll;
  private JsonRpcConnection.@Nullable SentRequest resultRequest;

  /** The reply to {@code tasks/result}. It waits for one more poll, which gives the last state. */
  private @Nullable Message result;

  /** Completes when the open poll is answered. */
  private CompletableFuture<Void> thisPoll = new CompletableFuture<>();

  /** Null unless a caller waits for a poll that is yet to be sent. */
  private @Nullable CompletableFuture<Void> nextPoll;

  private int openRequests;
  private boolean awaited;
  private boolean reconnected;
  private boolean needsCancel = true;

  TaskFollower(
      CallTable calls,
      ServerContext context,
      Call call,
      Task task,
      InitializedConnection connection) {
    this.connection = connection;
    this.takesUpdates = connection.inlinesTaskResults();
    this.calls = calls;
    this.context = context;
    this.call = call;
    this.task = task;
    this.pollTimer = context.newTimer(this::poll);
    this.startedAt = context.clock().millis();
    // A caller that knows no tasks simply waits for the result.
    this.awaited = !call.callerTakesTask;
  }

  void start() {
    if (call.callerTakesTask) {
      call.finalDeadline = Long.MAX_VALUE / 2; // Any other caller waits, as for an ordinary call.
    }
    renewDeadline();
    if (call.callerTakesTask) {
      call.listener.taskStarted(task, this);
    }
    pollTimer.scheduleIn(task.is(Task.WORKING) ? pollInterval() : Duration.ZERO);
  }

  String id() {
    return task.id();
  }

  boolean hasRequest(long id) {
    return (poll != null && poll.id == id) || (resultRequest != null && resultRequest.id == id);
  }

  @Override
  public CompletableFuture<Void> refresh() {
    CompletableFuture<Void> done = new CompletableFuture<>();
    context.serial().execute(() -> pollThen(() -> done.complete(null)));
    return done;
  }

  @Override
  public void awaitResult() {
    context
        .serial()
        .execute(
            () -> {
              awaited = true;
              requestResult();
              pollTimer.scheduleBy(context.clock().millis() + pollInterval().toMillis());
            });
  }

  @Override
  public CompletableFuture<Message> send(Message request) {
    CompletableFuture<Message> done = new CompletableFuture<>();
    context.serial().execute(() -> send(request, reply -> pollThen(() -> done.complete(reply))));
    return done;
  }

  @Override
  public boolean takesUpdates() {
    return takesUpdates;
  }

  @Override
  public void leaveRunning() {
    context.serial().execute(() -> needsCancel = false);
  }

  /** Takes the state in a status notification. */
  void notified(Json state) {
    if (connection != null) {
      update(connection, state);
    }
  }

  /** Tells the server to cancel the task, because the call is about to end without a result. */
  void cancel() {
    if (needsCancel) {
      send(Message.of("tasks/cancel", Json.MISSING), reply -> {});
    }
  }

  /**
   * A process takes its tasks with it, but a remote server may keep them for the next connection.
   */
  void connectionClosed(FailureCause cause) {
    if (connection == null) {
      return;
    } else if (result != null && !result.isError()) {
      finish(result);
      return;
    }
    call.listener.interrupted(requireNonNull(call.generation));
    if (context.server().isRemote()) {
      stop();
      CallerQuestions.withdraw(call);
      askedKeys.clear();
      calls.submit(call);
    } else {
      calls.fail(call, Outcome.Reason.DIED, true, cause);
    }
  }

  /** Goes on with a new connection to a remote server. */
  void resume(InitializedConnection to) {
    connection = to;
    reconnected = true;
    renewDeadline();
    poll();
    call.sent = poll;
  }

  void stop() {
    connection = null;
    pollTimer.clear();
    Stream.of(call.sent, poll, resultRequest)
        .filter(Objects::nonNull)
        .forEach(JsonRpcConnection.SentRequest::forget);
    poll = null;
    resultRequest = null;
    thisPoll.complete(null);
    if (nextPoll != null) {
      nextPoll.complete(null);
    }
  }

  private void send(Message request, Consumer<Message> onReply) {
    if (connection == null || openRequests >= MAX_OPEN) {
      onReply.accept(
          error("The request was not sent, because the server does not answer now. Try again."));
      return;
    }
    openRequests++;
    needsCancel &= !request.is("tasks/cancel");
    Consumer<Message> answered =
        reply -> {
          openRequests--;
          if (request.is("tasks/cancel")) {
            needsCancel |= reply.isError();
            notified(
                reply.result()); // An older server answers with the state, and may then delete it.
          }
          onReply.accept(reply);
        };
    request(
        connection,
        request,
        answered,
        failure ->
            answered.accept(
                error("The server did not answer: " + failure.cause().summary() + ".")));
  }

  private void pollThen(Runnable then) {
    if (connection == null) {
      then.run();
      return;
    } else if (nextPoll == null) {
      nextPoll = new CompletableFuture<>();
    }
    nextPoll.thenRun(then);
    poll();
  }

  private void poll() {
    InitializedConnection to = connection;
    if (to == null || poll != null) {
      return;
    }
    pollTimer.clear();
    CompletableFuture<Void> waiting = nextPoll;
    nextPoll = null;
    if (thisPoll.isDone()) {
      thisPoll = new CompletableFuture<>();
    }
    if (waiting != null) {
      thisPoll.thenRun(() -> waiting.complete(null));
    }
    poll =
        request(
            to, Message.of("tasks/get", Json.MISSING), reply -> polled(to, reply), this::pollLost);
  }

  private void polled(InitializedConnection from, Message reply) {
    long code = reply.errorCode();
    if (!reply.isError()) {
      update(from, reply.result());
    }
    if (result != null && (!result.isError() || reply.isError())) {
      finish(result);
    } else if (code == ErrorCode.INVALID_PARAMS || code == ErrorCode.METHOD_NOT_FOUND) {
      forgotten(from.connection().explain("it no longer has the task: " + reply.errorText()));
    }
    result = null; // An error for a task that still runs is not its result.
    pollEnded();
  }

  private void pollLost(RequestFailure failure) {
    failIfUnusable(failure);
    pollEnded();
  }

  private void pollEnded() {
    poll = null;
    if (connection == null) {
      return;
    } else if (!task.isTerminal()) {
      thisPoll.complete(
          null); // Otherwise the caller waits on, for the result that has been asked for.
    }
    pollTimer.scheduleIn(nextPoll != null && !task.isTerminal() ? Duration.ZERO : pollInterval());
  }

  private void update(InitializedConnection from, Json state) {
    Task latest = from.stateOf(state);
    if (!latest.id().equals(id()) || (task.isTerminal() && !latest.isTerminal())) {
      return;
    } else if (reconnected
        && !latest.json().get("createdAt").equals(task.json().get("createdAt"))) {
      needsCancel = false;
      forgotten(FailureCause.of("it has restarted, and the task's id now names another task"));
      return;
    }
    boolean wasTerminal = task.isTerminal();
    task = latest;
    if (!wasTerminal) {
      renewDeadline();
    }
    call.listener.taskChanged(task);
    if (task.is(Task.CANCELLED)) {
      calls.end(
          call,
          call.callerTakesTask
              ? new Outcome.Cancelled(true)
              : answer(error("The server has cancelled the call.")));
    } else if (from.inlinesTaskResults()) {
      if (task.isTerminal()) {
        finish(inlinedResult(state));
      } else if (!call.caller.takesUnaskedTasks()) {
        ask(state.get("inputRequests").fields());
      }
    } else if (task.isTerminal() && result != null) {
      finish(result);
    } else if (awaited
        || task.isTerminal()
        || (task.is(Task.INPUT_REQUIRED) && call.caller.takesRoundTrips())) {
      requestResult();
    }
  }

  private void requestResult() {
    if (connection == null
        || connection.inlinesTaskResults()
        || resultRequest != null
        || result != null) {
      return;
    }
    resultRequest =
        request(
            connection,
            Message.of("tasks/result", Json.MISSING),
            reply -> {
              resultRequest = null;
              result = reply;
              if (task.isTerminal()) {
                finish(reply);
              } else {
                poll();
              }
            },
            failure -> {
              resultRequest = null;
              failIfUnusable(failure);
            });
  }

  /** Asks an older caller the requests in a task's state, and sends each answer to the server. */
  private void ask(Map<String, Json> inputRequests) {
    askedKeys.retainAll(inputRequests.keySet());
    inputRequests.forEach(
        (key, input) -> {
          if (askedKeys.size() < MAX_OPEN && askedKeys.add(key)) {
            calls
                .questions
                .ask(call, InputRequiredResolver.asRequest(key, input))
                .thenAcceptAsync(answer -> answered(key, answer), context.serial());
          }
        });
  }

  private void answered(String key, Message answer) {
    if (answer.isError()) {
      cancel();
      calls.end(call, InputRequiredResolver.unanswered(answer));
    } else {
      Json params = Json.object("inputResponses", Json.object(key, answer.result()));
      send(Message.of("tasks/update", params), this::updated);
    }
  }

  /** Without the answer the task would wait for ever. A new connection asks the question again. */
  private void updated(Message reply) {
    InitializedConnection from = connection;
    if (from != null && reply.isError()) {
      cancel();
      calls.fail(
          call,
          Outcome.Reason.UNUSABLE_REPLY,
          true,
          from.connection()
              .explain("it did not take the answer to its question: " + reply.errorText()));
    }
    poll();
  }

  private void forgotten(FailureCause cause) {
    if (context.clock().millis() - startedAt >= task.ttl()) {
      call.listener.taskChanged(task.with("ttl", 0)); // The task has expired, so nobody keeps it.
    }
    calls.fail(call, Outcome.Reason.UNUSABLE_REPLY, true, cause);
  }

  private void failIfUnusable(RequestFailure failure) {
    if (failure.kind() == RequestFailure.FailureKind.UNUSABLE_REPLY) {
      calls.fail(call, Outcome.Reason.UNUSABLE_REPLY, true, failure.cause());
    }
  }

  private void finish(Message reply) {
    calls.questions.noteUrlElicitations(call, reply);
    calls.end(call, answer(reply));
  }

  private Outcome answer(Message reply) {
    return new Outcome.Answered(reply, call.generation, false);
  }

  private void renewDeadline() {
    long now = call.isPaused() ? call.pausedAt : context.clock().millis();
    calls.setDeadline(
        call, Math.min(now + pollInterval().toMillis() + call.timeout, call.finalDeadline));
  }

  /** A caller that polls as often as the server suggests leaves the follower nothing to do. */
  private Duration pollInterval() {
    long suggested = task.json().get("pollInterval").asLong(DEFAULT_POLL_MILLIS);
    long millis = Math.min(Math.max(suggested, SHORTEST_POLL_MILLIS), LONGEST_POLL_MILLIS);
    return Duration.ofMillis(awaited ? millis : 2 * millis);
  }

  private JsonRpcConnection.SentRequest request(
      InitializedConnection to,
      Message request,
      Consumer<Message> onReply,
      Consumer<RequestFailure> onFailure) {
    return to.forward(
        request.withParam("taskId", id()),
        Json.MISSING,
        call.caller,
        JsonRpcConnection.replyHandler(onReply, onFailure));
  }

  private static Message inlinedResult(Json state) {
    Json error = state.get("error");
    if (state.get("result").isObject()) {
      return Message.result(Json.NULL, state.get("result"));
    }
    return error.isObject()
        ? Message.error(
            Json.NULL,
            (int) error.get("code").asLong(ErrorCode.INTERNAL_ERROR),
            error.get("message").text(),
            error.get("data"))
        : error(
            "The server has ended the task with no result. " + state.get("statusMessage").text());
  }

  private static Message error(String text) {
    return Message.error(Json.NULL, ErrorCode.INTERNAL_ERROR, text);
  }
}
