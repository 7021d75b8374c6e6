package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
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

  /** With a {@code direct} client there is no need to work out whom a request is for. */
  void take(Message request, long relatedRequest, @Nullable SoleClient direct) {
    Message own = context.offering().answer(request);
    if (own != null) {
      connection.send(own);
    } else if (open.size() >= context.settings().get(Setting.MAX_CALLS)) {
      refuse(
          request,
          ErrorCode.INTERNAL_ERROR,
          "Open requests are at the limit of "
              + context.settings().describe(Setting.MAX_CALLS)
              + ".");
    } else if (open.containsKey(request.id())) {
      return;
    } else if (direct != null) {
      passOn(request, direct);
    } else {
      passOn(request, calls.suspectsOf(relatedRequest));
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

  private void passOn(Message request, SoleClient client) {
    CompletableFuture<Message> answer = client.asked(request);
    open.put(request.id(), answer);
    calls.stopClocks(answer);
    answer.thenAcceptAsync(
        reply -> {
          if (open.remove(request.id(), answer)) {
            connection.send(reply.withId(request.id()));
          }
        },
        context.serial());
  }

  /**
   * Asks by way of the latest call. If that one ends first, it was not the cause, so another takes
   * over.
   */
  private void passOn(Message request, List<Call> suspects) {
    if (suspects.isEmpty()) {
      refuse(
          request,
          ErrorCode.INTERNAL_ERROR,
          "mcpvisor cannot tell which client this request is for: no client, or more than one, has a call open on this server. Try the call again.");
      return;
    }
    Call call = suspects.get(suspects.size() - 1);
    CompletableFuture<Message> answer = calls.ask(call, request);
    open.put(request.id(), answer);
    answer.whenComplete(
        (reply, cancelled) ->
            context
                .serial()
                .execute(
                    () -> {
                      if (!open.remove(request.id(), answer)) {
                        return;
                      } else if (reply != null) {
                        connection.send(reply.withId(request.id()));
                        return;
                      }
                      // A call that was cancelled, and not answered, may well have been the cause.
                      List<Call> others =
                          suspects.stream()
                              .filter(
                                  other ->
                                      call.sent == null && other != call && calls.isRunning(other))
                              .toList();
                      if (others.isEmpty()) {
                        refuse(
                            request,
                            ErrorCode.INTERNAL_ERROR,
                            "The call that caused this request has ended.");
                      } else {
                        passOn(request, others);
                      }
                    }));
  }

  /**
   * Takes a log message, or the news that a visit to a URL is over. Returns whether a client got
   * it.
   */
  boolean tell(Message notification, long relatedRequest) {
    List<Call> suspects = calls.suspectsOf(relatedRequest);
    Call call = suspects.isEmpty() ? null : suspects.get(suspects.size() - 1);
    CallListener listener =
        notification.is("notifications/message")
            ? (call == null || call.caller.logLevel() == null ? null : call.listener)
            : calls.visits.end(notification.params().get("elicitationId").text());
    if (listener != null) {
      listener.notified(notification);
    }
    return listener != null;
  }

  private void refuse(Message request, int code, String why) {
    connection.send(Message.error(request.id(), code, why));
  }
}
