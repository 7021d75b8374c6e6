package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.TaskHandle;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the tasks that servers run for clients, and answers the {@code tasks/} requests. A task's
 * <i>owner</i> is the client that made it, and no other client learns that the task exists.
 */
final class TaskHandler {
  /** A client knows a task by this id. It is the server's own, wherever that is safe. */
  record TaskKey(Object owner, String id) {}

  /**
   * After this long a request is answered from what is known, since a server may be busy or hung.
   */
  private static final long SERVER_WAIT_MILLIS = 2000;

  /** On 2025-11-25 the answer says whether the task is cancelled, which only its server knows. */
  private static final long CANCEL_WAIT_MILLIS = 30_000;

  /** A shorter id may be a number that another client could guess. */
  private static final int SHORTEST_RANDOM_ID = 32;

  private static final Set<String> OLD_METHODS =
      Set.of("tasks/get", "tasks/result", "tasks/list", "tasks/cancel");
  private static final Set<String> NEW_METHODS =
      Set.of("tasks/get", "tasks/update", "tasks/cancel");

  private final BoundedStore.Section<TaskKey, ClientTask> tasks;
  private final Clock clock;
  private final Executor loop;

  TaskHandler(BoundedStore store, Clock clock, Executor loop) {
    this.tasks = store.newSection(clock, loop, ClientTask::evicted);
    this.clock = clock;
    this.loop = loop;
  }

  /** Returns whether {@link #serve} answers this request. */
  static boolean serves(InboundRequest inbound) {
    return (inbound.context().revision().isStateless() ? NEW_METHODS : OLD_METHODS)
        .contains(inbound.message().method());
  }

  /** Keeps the task that a server has made of a call. */
  ClientTask add(InboundRequest call, Upstream server, Task state, @Nullable TaskHandle handle) {
    ClientSession session = call.context().session();
    TaskKey own = new TaskKey(ownerOf(call), state.id());
    // Clients that keep no session can be told apart only by the ids that they know.
    boolean isSafe =
        tasks.get(own) == null
            && (!session.isPerRequest() || state.id().length() >= SHORTEST_RANDOM_ID);
    TaskKey key = isSafe ? own : new TaskKey(own.owner, state.id() + "-" + UUID.randomUUID());
    if (handle != null && server.definition().isRemote()) {
      // A remote server's task would have outlived a client that spoke to it directly.
      session.hold(
          "task " + key.id,
          () -> {
            if (session.isClosed()) {
              handle.leaveRunning();
            }
          });
      call.onEnd(() -> session.release("task " + key.id));
    }
    return new ClientTask(key, server.name(), state, call, handle, tasks, clock);
  }

  /** Keeps a task for a result that has come at once, although the client asked for a task. */
  ClientTask addFinished(InboundRequest call, Upstream server) {
    long asked = call.message().params().get("task").get("ttl").asLong(Long.MAX_VALUE);
    Json state =
        Json.object("taskId", UUID.randomUUID().toString())
            .with("status", Task.WORKING)
            .with("createdAt", clock.now())
            .with("lastUpdatedAt", clock.now())
            .with("ttl", Math.min(asked, ClientTask.LONGEST_KEPT.toMillis()));
    return add(call, server, new Task(state), null);
  }

  Stream<ClientTask> running() {
    return tasks.values().filter(ClientTask::isRunning);
  }

  /** Returns the sender's task with this id, or null if it has none that it may still see. */
  @Nullable ClientTask find(InboundRequest inbound, String id) {
    ClientTask task = tasks.get(new TaskKey(ownerOf(inbound), id));
    return task != null && isVisible(inbound, task) ? task : null;
  }

  void serve(InboundRequest inbound) {
    Message request = inbound.message();
    RequestContext context = inbound.context();
    ClientTask task = find(inbound, request.params().get("taskId").text());
    Upstream only = context.view().onlyServer();
    if (task == null && only != null && only.isTransparent()) {
      // The server may keep its tasks from one process to the next, and has no other client.
      inbound.forward(
          only,
          request,
          outcome -> inbound.finish(outcome.editReply(reply -> withOwnTasks(inbound, reply))));
    } else if (task == null && !context.view().handshakeResult().offersTasks()) {
      inbound.refuse(ErrorCode.METHOD_NOT_FOUND, "Method not found: no server here offers tasks.");
    } else if (context.revision().isStateless() && !context.caller().takesUnaskedTasks()) {
      inbound.finish(
          new Outcome.Denied(
              Task.extensionRequired(request.method() + " is part of an extension.")));
    } else if (request.is("tasks/list")) {
      list(inbound);
    } else if (task == null) {
      refuseUnknown(inbound);
    } else {
      serve(inbound, task);
    }
  }

  private void serve(InboundRequest inbound, ClientTask task) {
    TaskHandle handle = task.use();
    switch (inbound.message().method()) {
      case "tasks/get" -> {
        if (handle == null) {
          inbound.succeed(task.get());
        } else {
          await(handle.refresh(), SERVER_WAIT_MILLIS, unused -> get(inbound, task));
        }
      }
      case "tasks/result" -> {
        task.awaitResult(inbound);
        if (handle != null) {
          handle.awaitResult();
        }
      }
      case "tasks/update" -> update(inbound, task, handle);
      default -> cancel(inbound, task, handle);
    }
  }

  private void get(InboundRequest inbound, ClientTask task) {
    if (tasks.get(task.key) == task) {
      inbound.succeed(task.get());
    } else {
      refuseUnknown(inbound);
    }
  }

  private void update(InboundRequest inbound, ClientTask task, @Nullable TaskHandle handle) {
    if (handle != null && handle.takesUpdates()) {
      CompletableFuture<Message> reply = handle.send(inbound.message());
      await(reply, SERVER_WAIT_MILLIS, answer -> acknowledge(inbound, answer));
    } else {
      task.answer(inbound.message().params().get("inputResponses"));
      inbound.succeed(Json.EMPTY_OBJECT);
    }
  }

  private void cancel(InboundRequest inbound, ClientTask task, @Nullable TaskHandle handle) {
    if (handle == null) {
      cancelled(inbound, task, false);
      return;
    }
    boolean stateless = inbound.context().revision().isStateless();
    await(
        handle.send(inbound.message()),
        stateless ? SERVER_WAIT_MILLIS : CANCEL_WAIT_MILLIS,
        reply -> {
          if (task.isRunning() && (stateless || (reply != null && reply.isError()))) {
            acknowledge(inbound, reply);
          } else if (task.isRunning() && reply == null) {
            inbound.refuse(
                ErrorCode.INTERNAL_ERROR,
                "The server has not answered the cancellation, so the task may still be running. Ask for its status.");
          } else {
            task.cancel(
                "the client cancelled"); // 2025-11-25 wants the task cancelled before the reply.
            cancelled(inbound, task, task.state().is(Task.CANCELLED));
          }
        });
  }

  private static void cancelled(InboundRequest inbound, ClientTask task, boolean byThisRequest) {
    if (inbound.context().revision().isStateless()) {
      inbound.succeed(Json.EMPTY_OBJECT);
    } else if (byThisRequest) {
      inbound.succeed(task.get());
    } else {
      inbound.refuse(
          ErrorCode.INVALID_PARAMS,
          "The task cannot be cancelled, because it is already " + task.state().status() + ".");
    }
  }

  /**
   * Passes on the server's error. A server that is only slow has the request, so that counts as
   * done.
   */
  private static void acknowledge(InboundRequest inbound, @Nullable Message reply) {
    if (reply != null && reply.isError()) {
      inbound.finish(new Outcome.Answered(reply));
    } else {
      inbound.succeed(Json.EMPTY_OBJECT);
    }
  }

  private void list(InboundRequest inbound) {
    if (inbound.message().params().get("cursor").text().isEmpty()) {
      // A list would give the ids away to every other client that keeps no session.
      inbound.succeed(
          Json.object(
              "tasks",
              inbound.context().session().isPerRequest() ? List.of() : entriesOf(inbound)));
    } else {
      inbound.refuse(ErrorCode.INVALID_PARAMS, CatalogHandler.FOREIGN_CURSOR);
    }
  }

  /** Adds the tasks that a restarted server has lost to the first page of its own list. */
  private Message withOwnTasks(InboundRequest inbound, Message reply) {
    if (!inbound.message().is("tasks/list")) {
      return reply;
    }
    Stream<Json> own =
        inbound.message().params().has("cursor") ? Stream.empty() : entriesOf(inbound).stream();
    Stream<Json> others =
        reply.result().get("tasks").items().stream()
            .filter(entry -> find(inbound, entry.get("taskId").text()) == null);
    return reply.editResult(result -> result.with("tasks", Stream.concat(own, others).toList()));
  }

  private List<Json> entriesOf(InboundRequest inbound) {
    Object owner = ownerOf(inbound);
    return tasks
        .values()
        .filter(task -> task.key.owner.equals(owner) && isVisible(inbound, task))
        .map(ClientTask::toListEntry)
        .toList();
  }

  /** Gives {@code then} the value, or null if it takes too long. */
  private <T> void await(CompletableFuture<T> future, long millis, Consumer<@Nullable T> then) {
    Clock.Timer limit = clock.schedule(millis, () -> future.cancel(false));
    future.whenCompleteAsync(
        (value, late) -> {
          limit.cancel();
          then.accept(value);
        },
        loop);
  }

  private static void refuseUnknown(InboundRequest inbound) {
    inbound.refuse(
        ErrorCode.INVALID_PARAMS,
        "Task not found: "
            + Text.quoted(inbound.message().params().get("taskId").text())
            + " has expired, is another client's, or is from before mcpvisor restarted. Its call may have run.");
  }

  /** A token or a filter may no longer cover the task's server. */
  private static boolean isVisible(InboundRequest inbound, ClientTask task) {
    return task.isLost()
        || inbound.context().view().servers().stream()
            .anyMatch(server -> server.name().equals(task.server));
  }

  private static Object ownerOf(InboundRequest inbound) {
    ClientSession session = inbound.context().session();
    if (session.isPerRequest()) {
      String program = inbound.sender().name();
      return List.of(
          inbound.context().principal().id(),
          Text.shorten(program, 200),
          inbound.context().revision().isStateless());
    }
    return session.identity();
  }
}
