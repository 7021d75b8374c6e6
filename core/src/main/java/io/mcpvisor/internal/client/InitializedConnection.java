package io.mcpvisor.internal.client;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.transport.RequestFailure;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose handshake is done. It writes each request as the server's revision requires.
 */
public record InitializedConnection(
    JsonRpcConnection connection,
    HandshakeResult handshakeResult,
    ClientCapabilities clientCapabilities) {

  /** Sends a request of mcpvisor's own. */
  public JsonRpcConnection.SentRequest request(
      String method, Json params, Consumer<Message> onReply, Consumer<RequestFailure> onFailure) {
    Message request = Message.of(method, params);
    if (isStateless()) {
      request = withOwnMeta(request);
    }
    return connection.request(request, onReply, onFailure);
  }

  /** Sends a caller's request. {@code tool} is the definition of the tool that it calls, if any. */
  public JsonRpcConnection.SentRequest forward(
      Message request, Json tool, Caller caller, JsonRpcConnection.ReplyHandler replyHandler) {
    return connection.request(
        isStateless() ? forNewServer(request, caller) : forOldServer(request, tool, caller),
        replyHandler);
  }

  /** Returns the task with which the server has answered a caller's request, or else null. */
  public @Nullable Task taskOf(Message request, Caller caller, Message reply) {
    Json result = reply.result();
    Task task = null;
    if (!request.is("tools/call")) {
      return null;
    } else if (isStateless()) {
      task = result.get("resultType").text().equals("task") ? Task.ofNew(result) : null;
    } else if (result.has("task") && (request.params().has("task") || caller.takesUnaskedTasks())) {
      task = stateOf(result.get("task").with("_meta", result.get("_meta")));
    }
    return task == null || task.id().isEmpty() ? null : task;
  }

  /** Reads the state of a task, in the form of the server's revision. */
  public Task stateOf(Json state) {
    return isStateless() ? Task.ofNew(state) : new Task(state.copy());
  }

  /** Returns whether the state of a task has its requests and its result, as in the extension. */
  public boolean inlinesTaskResults() {
    return isStateless();
  }

  /** Sends the cheapest request that the server must answer. 2026-07-28 has no {@code ping}. */
  public JsonRpcConnection.SentRequest probe(Consumer<Message> onReply) {
    return request(
        isStateless() ? "server/discover" : "ping", Json.MISSING, onReply, failure -> {});
  }

  /** Sends a client's notification, unless it is one that the server's revision has removed. */
  public void sendNotification(Message notification) {
    if (!isStateless()) {
      connection.send(RequestMeta.remove(notification));
    } else if (!notification.is("notifications/roots/list_changed")) {
      connection.send(withOwnMeta(notification));
    }
  }

  /** Returns whether the server sends requests. From 2026-07-28 on, it asks through results. */
  public boolean serverSendsRequests() {
    return !isStateless();
  }

  /**
   * Returns whether the server announces a change only because it was asked to, by a subscription.
   */
  public boolean notifiesBySubscription() {
    return isStateless();
  }

  /** Returns whether a call over HTTP repeats some of its arguments in headers. */
  public boolean mirrorsArgumentsInHeaders() {
    return isStateless();
  }

  boolean isStateless() {
    return handshakeResult.revision().isStateless();
  }

  private Message withOwnMeta(Message message) {
    return RequestMeta.add(
        message.withMeta(RequestMeta.CLIENT_INFO, clientCapabilities.info()),
        handshakeResult.revision(),
        clientCapabilities.capabilities(),
        null);
  }

  /** An older client asks for a task with a parameter, and a new one with a capability. */
  private Message forNewServer(Message request, Caller caller) {
    Json capabilities = clientCapabilities.capabilities(caller);
    boolean isAboutTask = request.method().startsWith("tasks/");
    if (!caller.takesRoundTrips()) {
      boolean asksForTask = request.is("tools/call") && request.params().has("task");
      capabilities = Task.withExtension(capabilities.without("tasks"), asksForTask || isAboutTask);
      request = asksForTask ? request.withParam("task", null) : request;
      request = request.withMeta(RequestMeta.CLIENT_INFO, clientCapabilities.info());
    } else if (isAboutTask) {
      capabilities = Task.withExtension(capabilities, true);
    }
    return RequestMeta.add(request, handshakeResult.revision(), capabilities, caller.logLevel());
  }

  private Message forOldServer(Message request, Json tool, Caller caller) {
    Message plain = RequestMeta.remove(request);
    if (!request.is("tools/call") || clientCapabilities.isTransparent(handshakeResult)) {
      return plain;
    } else if (caller.takesRoundTrips()) {
      boolean asTask =
          caller.takesUnaskedTasks() && handshakeResult.offersTasks() && Task.isSupportedBy(tool);
      return plain.withParam("task", asTask ? Json.EMPTY_OBJECT : null);
    }
    // The capability that the client saw may be another server's, and some servers refuse the
    // parameter.
    return plain.params().has("task") && !handshakeResult.offersTasks()
        ? plain.withParam("task", null)
        : plain;
  }

  /** Returns whether the server's revision allows only an object as a tool's structured output. */
  public boolean outputsOnlyObjects() {
    return !isStateless();
  }
}
