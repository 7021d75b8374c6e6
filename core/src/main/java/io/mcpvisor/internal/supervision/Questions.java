package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers one process's requests, or passes each to the caller whose call caused it. */
final class Questions {
  private final Context context;
  private final Connection connection;
  private final Calls calls;
  private final Map<Json, CompletableFuture<Message>> open = new HashMap<>();

  Questions(Context context, Connection connection, Calls calls) {
    this.context = context;
    this.connection = connection;
    this.calls = calls;
  }

  void take(Message request, long relatedRequest) {
    if (request.is("ping")) {
      connection.send(Message.result(request.id(), Json.EMPTY_OBJECT));
    } else if (!request.is("sampling/createMessage") && !request.is("elicitation/create")) {
      refuse(
          request,
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: " + Text.quoted(request.method()));
    } else if (open.size() >= context.settings().get(Setting.MAX_CALLS)) {
      refuse(
          request,
          ErrorCode.INTERNAL_ERROR,
          "Open requests are at the limit of "
              + context.settings().describe(Setting.MAX_CALLS)
              + ".");
    } else if (!open.containsKey(request.id())) {
      passOn(request, calls.causeOf(relatedRequest));
    }
  }

  /** The server no longer wants an answer. */
  void withdraw(Json id) {
    CompletableFuture<Message> answer = open.remove(id);
    if (answer != null) {
      answer.cancel(false);
    }
  }

  void withdrawAll() {
    List.copyOf(open.keySet()).forEach(this::withdraw);
  }

  private void passOn(Message request, @Nullable Call call) {
    if (call == null) {
      refuse(
          request,
          ErrorCode.INTERNAL_ERROR,
          "mcpvisor cannot tell which client this request is for: no client, or more than one, has a call open on this shared server. Try the call again.");
      return;
    }
    CompletableFuture<Message> answer = calls.ask(call, request);
    open.put(request.id(), answer);
    answer.whenComplete(
        (reply, cancelled) -> context.serial().execute(() -> answered(request, answer, reply)));
  }

  private void answered(
      Message request, CompletableFuture<Message> answer, @Nullable Message reply) {
    if (!open.remove(request.id(), answer)) {
      return;
    }
    if (reply == null) {
      refuse(request, ErrorCode.INTERNAL_ERROR, "The call that caused this request has ended.");
    } else {
      connection.send(reply.withId(request.id()));
    }
  }

  private void refuse(Message request, int code, String why) {
    connection.send(Message.error(request.id(), code, why));
  }
}
