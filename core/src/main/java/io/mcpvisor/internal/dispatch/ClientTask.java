package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.TaskHandle;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A task as its client sees it. Once the client has been given the task, this takes the place of
 * the {@link Responder} of the call, and keeps what the client may ask for later.
 */
final class ClientTask implements Responder {
  /** The longest time for which a task is kept after its end, or after its client last asked. */
  static final Duration LONGEST_KEPT = Duration.ofDays(1);

  /**
   * What only a running task needs. It refers to the whole request, so it is dropped at the end.
   */
  private record Running(InboundRequest call, @Nullable TaskHandle handle) {}

  final TaskHandler.TaskKey key;
  final String server;

  /** Completes when the client has been given the task's end, or never can be. */
  final CompletableFuture<Void> delivered = new CompletableFuture<>();

  private final boolean stateless;
  private final Clock clock;
  private final BoundedStore.Section<TaskHandler.TaskKey, ClientTask>.Kept kept;

  /**
   * The server's requests that a client on 2026-07-28 has not answered, or an older one not got.
   */
  private final Map<String, Message> questions = new LinkedHashMap<>(0);

  /** The requests that went out with a {@code tasks/result}, whose connection may have dropped. */
  private final List<Message> askedWithResult = new ArrayList<>(0);

  private final List<InboundRequest> awaitingResult = new ArrayList<>(0);
  private final List<Runnable> observers = new ArrayList<>(0);
  private @Nullable Running running;

  /** The state that the client sees. It is terminal only once there is a {@link #reply}. */
  private Task state;

  /** The terminal state that the server has given, which waits for the reply. */
  private @Nullable Task lastState;

  private @Nullable Message reply;
  private boolean lost;
  private long chargedBytes;

  /** {@code handle} is null if the server has already given the result. */
  ClientTask(
      TaskHandler.TaskKey key,
      String server,
      Task first,
      InboundRequest call,
      @Nullable TaskHandle handle,
      BoundedStore.Section<TaskHandler.TaskKey, ClientTask> store,
      Clock clock) {
    this.key = key;
    this.server = server;
    this.stateless = call.context().revision().isStateless();
    this.clock = clock;
    this.running = new Running(call, handle);
    this.state =
        first
            .with("taskId", key.id())
            .with("status", first.isTerminal() ? Task.WORKING : first.status());
    this.kept = store.add(key, this, LONGEST_KEPT);
    kept.markRunning();
    charge();
  }

  boolean isRunning() {
    return running != null;
  }

  /** Returns whether mcpvisor has ended the task, so that it holds nothing of the server's. */
  boolean isLost() {
    return lost;
  }

  void markLost() {
    lost = true;
  }

  /** Returns the handle of a running task, and notes that its client still cares. Else null. */
  @Nullable TaskHandle use() {
    if (running != null) {
      kept.keepFor(LONGEST_KEPT);
    }
    return running == null ? null : running.handle;
  }

  /** Returns the result with which the call is answered. */
  Json toCreateResult() {
    return stateless
        ? state.toNew().without("inputRequests").with("resultType", "task")
        : Json.object("task", toListEntry()).with("_meta", state.json().get("_meta"));
  }

  Json toListEntry() {
    return state.toOld().without("_meta");
  }

  /**
   * Returns the state as {@code tasks/get} gives it. On 2026-07-28 that delivers the result too.
   */
  Json get() {
    if (!stateless) {
      return state.toOld();
    } else if (reply != null) {
      markDelivered();
      return state.is(Task.CANCELLED)
          ? state.toNew()
          : state.toNew().with("result", reply.result()).with("error", reply.error());
    } else if (state.json().has("inputRequests")) {
      return state.toNew();
    }
    Map<String, Json> inputs = new LinkedHashMap<>();
    questions.forEach(
        (name, question) ->
            inputs.put(
                name,
                ReplyTranslator.asInput(
                    question.method(), RequestMeta.without(question, Task.RELATED).params())));
    return state
        .toNew()
        .with("status", inputs.isEmpty() ? Task.WORKING : Task.INPUT_REQUIRED)
        .with("inputRequests", inputs.isEmpty() ? null : inputs);
  }

  Task state() {
    return state;
  }

  /**
   * Answers a {@code tasks/result} when the task has ended. Until then it carries the server's
   * requests.
   */
  void awaitResult(InboundRequest inbound) {
    if (reply != null) {
      markDelivered();
      inbound.finish(new Outcome.Answered(reply));
      return;
    }
    awaitingResult.add(inbound);
    inbound.onEnd(() -> awaitingResult.remove(inbound));
    forgetAnswered();
    askedWithResult.forEach(inbound::notifyClient);
    questions.values().removeIf(this::deliver);
  }

  /**
   * Hands an older server the answers to its requests. Unknown keys are ignored, as they must be.
   */
  void answer(Json inputResponses) {
    inputResponses
        .fields()
        .forEach(
            (name, result) -> {
              Message question = result.isObject() ? questions.remove(name) : null;
              if (question != null && running != null) {
                running.call.context().session().answer(Message.result(question.id(), result));
              }
            });
  }

  /** Runs the action after each change of what {@link #get} returns, until the result is run. */
  Runnable observe(Runnable action) {
    observers.add(action);
    return () -> observers.remove(action);
  }

  void changed(Task latest) {
    Task named = latest.with("taskId", key.id());
    if (running == null) {
      return;
    } else if (named.isTerminal()) {
      lastState = named;
      return;
    }
    boolean differs =
        Stream.of("status", "statusMessage", "inputRequests")
            .anyMatch(name -> !named.json().get(name).equals(state.json().get(name)));
    state = named;
    charge();
    if (differs) {
      announce();
    }
  }

  void cancel(String reason) {
    if (running != null) {
      running.call.cancel(reason);
    }
  }

  void evicted() {
    cancel("its client has not come back for it");
    delivered.complete(null);
  }

  @Override
  public boolean send(Message message) {
    if (message.isRequest()) {
      Message question = message.withMeta(Task.RELATED, related());
      if (stateless || !deliver(question)) {
        questions.put(question.id().toString(), question);
        questionsChanged();
      }
    } else if (message.is("notifications/cancelled")
        && questions.remove(message.params().get("requestId").toString()) != null) {
      questionsChanged();
    } else if (!stateless) { // The extension has neither progress nor log messages.
      deliver(
          message.meta().has(Task.RELATED) ? message.withMeta(Task.RELATED, related()) : message);
    }
    return true;
  }

  @Override
  public void reply(Message last) {
    Json result = last.result();
    boolean hasFailed = last.isError() || (!stateless && result.get("isError").isTrue());
    Task ended =
        lastState != null && !lost
            ? lastState
            : ownState(hasFailed ? Task.FAILED : Task.COMPLETED, hasFailed ? textOf(last) : null);
    Json meta = result.get("_meta").with(Task.RELATED, stateless ? null : related());
    end(
        stateless ? ended.with("status", hasFailed ? Task.FAILED : Task.COMPLETED) : ended,
        last.withId(Json.NULL)
            .editResult(own -> own.with("_meta", meta.fields().isEmpty() ? null : meta)));
  }

  @Override
  public void drop(Json id) {
    end(
        lastState != null && lastState.is(Task.CANCELLED)
            ? lastState
            : ownState(Task.CANCELLED, null),
        Message.error(
            Json.NULL,
            ErrorCode.INTERNAL_ERROR,
            "The task was cancelled, so it has no result. It may have run in part."));
    markDelivered();
  }

  /** Does nothing, because a task does not depend on a connection. */
  @Override
  public void onDisconnect(Runnable action) {}

  private void end(Task last, Message lastReply) {
    state = last.with("inputRequests", null);
    reply = lastReply;
    questions.clear();
    announce();
    running = null;
    forgetAnswered();
    kept.markWaiting();
    charge();
    // The time counts from the end, so that a task which took all of it can still be fetched.
    kept.keepFor(Duration.ofMillis(Math.min(state.ttl(), LONGEST_KEPT.toMillis())));
    if (state.ttl() <= 0) {
      kept.remove();
      delivered.complete(null);
    }
    List.copyOf(awaitingResult).forEach(this::awaitResult);
  }

  private Task ownState(String status, @Nullable String message) {
    return state
        .with("status", status)
        .with("statusMessage", message)
        .with("lastUpdatedAt", clock.now());
  }

  private void questionsChanged() {
    charge();
    if (stateless) {
      announce();
    }
  }

  private void announce() {
    if (!stateless) {
      deliver(Message.of(Task.OLD_NOTIFICATION, toListEntry()));
    }
    List.copyOf(observers).forEach(Runnable::run);
  }

  private boolean deliver(Message message) {
    // The newest request is the likeliest to have a connection.
    for (int i = awaitingResult.size() - 1; i >= 0; i--) {
      if (awaitingResult.get(i).notifyClient(message)) {
        if (message.isRequest()) {
          forgetAnswered();
          askedWithResult.add(message);
        }
        return true;
      }
    }
    return running != null && running.call.context().session().push(message);
  }

  private void forgetAnswered() {
    askedWithResult.removeIf(
        question ->
            running == null || !running.call.context().session().awaitsAnswer(question.id()));
  }

  private void markDelivered() {
    kept.markDelivered();
    delivered.complete(null);
  }

  private void charge() {
    long bytes =
        state.json().size()
            + (running == null ? 0L : running.call.message().json().size())
            + (reply == null ? 0L : reply.json().size())
            + questions.values().stream().mapToLong(question -> question.json().size()).sum();
    kept.addBytes(bytes - chargedBytes);
    chargedBytes = bytes;
  }

  private Json related() {
    return Json.object("taskId", key.id());
  }

  private static String textOf(Message failure) {
    return Text.shorten(
        failure.isError()
            ? failure.error().get("message").text()
            : Content.toText(failure.result()),
        4096);
  }
}
