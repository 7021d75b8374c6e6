package io.mcpvisor.internal.call;

import io.mcpvisor.internal.client.ClientCapabilities;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.Transport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Passes one process's requests and notifications to the client whose call caused them. */
public final class ServerRequestRouter {
  private final ServerContext context;
  private final JsonRpcConnection connection;
  private final CallTable calls;
  private final Map<Json, CompletableFuture<Message>> open = new HashMap<>();

  public ServerRequestRouter(ServerContext context, JsonRpcConnection connection, CallTable calls) {
    this.context = context;
    this.connection = connection;
    this.calls = calls;
  }

  /** Routes a request. {@code server} is null until the handshake is done. */
  public void route(Message request, long relatedRequest, @Nullable HandshakeResult server) {
    Message own = context.clientCapabilities().answer(request);
    if (own != null) {
      connection.send(own);
    } else if (open.size() >= context.settings().get(Setting.MAX_CALLS)) {
      refuse(
          request,
          ErrorCode.INTERNAL_ERROR,
          "Open requests are at the limit of "
              + context.settings().describe(Setting.MAX_CALLS)
              + ".");
    } else if (!open.containsKey(request.id())) {
      ExclusiveClient exclusive = context.clientCapabilities().exclusiveClient();
      TaskFollower task = taskNamedBy(request.meta().get(Task.RELATED));
      List<Call> candidates =
          task != null ? List.of(task.call) : candidatesFor(request, relatedRequest);
      if (exclusive != null && task == null && skipsCalls(candidates, server)) {
        passOn(request, exclusive);
      } else {
        passOn(request, candidates);
      }
    }
  }

  /**
   * Passes on a notification that neither the catalog nor a subscription handles. Returns whether a
   * client got it.
   */
  public boolean notifyClient(
      Message notification, long relatedRequest, @Nullable HandshakeResult server) {
    boolean isStatus =
        notification.is(Task.OLD_NOTIFICATION) || notification.is(Task.NEW_NOTIFICATION);
    TaskFollower task =
        taskNamedBy(isStatus ? notification.params() : notification.meta().get(Task.RELATED));
    if (isStatus && task != null) {
      task.notified(notification.params());
      return true;
    }
    List<Call> candidates =
        task != null ? List.of(task.call) : candidatesFor(notification, relatedRequest);
    ClientCapabilities capabilities = context.clientCapabilities();
    ExclusiveClient exclusive = capabilities.exclusiveClient();
    boolean isLog = notification.is("notifications/message");
    if (exclusive != null
        && task == null
        && !candidates.isEmpty()
        && skipsCalls(candidates, server)) {
      exclusive.notified(notification);
      return true;
    }
    // A status may come before the reply that names its task. That reply has the state too.
    CallListener listener = isStatus ? null : listenerOf(notification, candidates);
    if (listener != null) {
      listener.notified(notification);
    } else if (exclusive != null
        && (capabilities.exclusiveClientTakesRequests() || !(isLog || isStatus))) {
      exclusive.notified(notification);
    } else {
      return isStatus;
    }
    return true;
  }

  /** Cancels a request to which the server no longer wants an answer. */
  public void withdraw(Json id) {
    CompletableFuture<Message> answer = open.remove(id);
    if (answer != null) {
      answer.cancel(false);
    }
  }

  public void withdrawAll() {
    List.copyOf(open.keySet()).forEach(this::withdraw);
  }

  private void passOn(Message request, ExclusiveClient client) {
    CompletableFuture<Message> answer = client.asked(request);
    open.put(request.id(), answer);
    // Any running call may be waiting for this answer.
    calls.running().forEach(call -> calls.questions.pauseUntil(call, answer.copy()));
    answer.thenAcceptAsync(
        reply -> {
          if (open.remove(request.id(), answer)) {
            connection.send(reply.withId(request.id()));
          }
        },
        context.serial());
  }

  /** Asks the caller of the latest candidate. */
  private void passOn(Message request, List<Call> candidates) {
    if (candidates.isEmpty()
        && !request.is("sampling/createMessage")
        && !request.is("elicitation/create")) {
      context.warnOnce(
          "its request "
              + Text.quoted(connection.explain(request.method()).summary())
              + " was refused, because it belongs to no one client's call");
      refuse(
          request,
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: " + Text.quoted(request.method()));
      return;
    } else if (candidates.isEmpty()) {
      refuse(
          request,
          ErrorCode.INTERNAL_ERROR,
          "mcpvisor cannot tell which client this request is for: no client, or more than one, has a call open on this server. Try the call again, or give the server the scope session (Scope.SESSION), so that it has one client.");
      return;
    }
    Call call = candidates.get(candidates.size() - 1);
    CompletableFuture<Message> answer = calls.questions.ask(call, request);
    open.put(request.id(), answer);
    answer.whenComplete(
        (reply, cancelled) ->
            context.serial().execute(() -> answered(request, answer, reply, candidates)));
  }

  /** Sends the reply. If the chosen call has ended with no reply, another candidate is asked. */
  private void answered(
      Message request,
      CompletableFuture<Message> answer,
      @Nullable Message reply,
      List<Call> candidates) {
    if (!open.remove(request.id(), answer)) {
      return;
    } else if (reply != null) {
      connection.send(reply.withId(request.id()));
      return;
    }
    // A call that the server has answered was not the cause. A cancelled call may have been.
    boolean wasNotTheCause = candidates.get(candidates.size() - 1).sent == null;
    List<Call> others = candidates.stream().filter(calls::isRunning).toList();
    if (wasNotTheCause && !others.isEmpty()) {
      passOn(request, others);
    } else {
      refuse(request, ErrorCode.INTERNAL_ERROR, "The call that caused this request has ended.");
    }
  }

  /** Returns whether a message goes to the exclusive client as such, and not as part of a call. */
  private boolean skipsCalls(List<Call> candidates, @Nullable HandshakeResult server) {
    ClientCapabilities capabilities = context.clientCapabilities();
    return capabilities.exclusiveClientTakesRequests()
        && (candidates.isEmpty() || capabilities.isTransparent(server));
  }

  private @Nullable CallListener listenerOf(Message notification, List<Call> candidates) {
    if (notification.is("notifications/elicitation/complete")) {
      return calls.questions.urlElicitations.end(notification.params().get("elicitationId").text());
    } else if (candidates.isEmpty()) {
      return null;
    }
    Call call = candidates.get(candidates.size() - 1);
    return notification.is("notifications/message") && call.caller.logLevel() == null
        ? null
        : call.listener;
  }

  /** A task that nobody follows has ended, or the reply that names it is yet to come. */
  private List<Call> candidatesFor(Message message, long relatedRequest) {
    List<Call> candidates = calls.candidatesFor(relatedRequest);
    return message.meta().has(Task.RELATED) && relatedRequest == Transport.UNRELATED
        ? candidates.stream().filter(call -> call.callerTakesTask && call.task == null).toList()
        : candidates;
  }

  private @Nullable TaskFollower taskNamedBy(Json holder) {
    String id = holder.get("taskId").text();
    return id.isEmpty()
        ? null
        : calls.tasks().stream().filter(task -> task.id().equals(id)).findFirst().orElse(null);
  }

  private void refuse(Message request, int code, String why) {
    connection.send(Message.error(request.id(), code, why));
  }
}
