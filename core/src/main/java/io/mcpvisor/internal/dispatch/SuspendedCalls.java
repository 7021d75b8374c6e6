package io.mcpvisor.internal.dispatch;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.McpHeaders;
import io.mcpvisor.internal.protocol.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Lets a client on 2026-07-28 answer an older server's requests. An older server sends a
 * <i>question</i>, such as an elicitation, in the middle of a call. A client on 2026-07-28 can be
 * asked only through a result. So the client's request ends with {@code input_required}, while the
 * call stays open at the server. The call is then <i>suspended</i>. The client's <i>retry</i>, a
 * new request with the answers and our {@code requestState}, continues the call.
 */
final class SuspendedCalls {
  static final String STALE =
      "This requestState is used up, has expired, or belongs to another call. Its call may have run in part, so check the effect before you repeat that call.";

  /** How long a call waits for its retry. A client need not say that it has given up. */
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  /** Tells our {@code requestState} values from those of a server, which may be another gateway. */
  private final String prefix = Long.toHexString(ThreadLocalRandom.current().nextLong()) + ":";

  private final BoundedStore.Section<String, SuspendedCall> suspended;

  SuspendedCalls(Clock clock, Executor loop, BoundedStore store) {
    this.suspended = store.newSection(clock, loop, SuspendedCall::giveUp);
  }

  /**
   * Returns whether a request retries a call that an earlier gateway process had suspended. An
   * older server knows no retries, and would run it as a new call.
   */
  static boolean isRetryOfLostCall(RequestContext context, Message request, Upstream server) {
    HandshakeResult handshake = server.catalog().handshakeResult();
    return context.revision().isStateless()
        && request.params().has("requestState")
        && (handshake == null || !handshake.revision().isStateless());
  }

  /** Returns a responder that suspends the call if the server asks a question. */
  Responder begin(RequestContext context, Message request, Responder responder) {
    SuspendedCall call = new SuspendedCall(context, request);
    call.attach(request, responder);
    return call;
  }

  /**
   * Handles a retry with one of our {@code requestState} values. Returns false for any other
   * request.
   */
  boolean resume(RequestContext context, Message request, Responder responder) {
    String state = request.params().get("requestState").text();
    if (!state.startsWith(prefix)) {
      return false;
    }
    SuspendedCall call = suspended.get(state);
    if (call != null && call.isRetriedBy(context, request)) {
      call.resume(request, responder);
    } else {
      responder.reply(Message.error(request.id(), ErrorCode.INVALID_PARAMS, STALE));
    }
    return true;
  }

  private final class SuspendedCall implements Responder {
    private final RequestContext context;
    private final String method;
    private final String name;
    private final Map<String, Message> questions = new LinkedHashMap<>();
    private final List<Runnable> onDisconnect = new ArrayList<>(1);
    private Message request;

    /** Null while the call is suspended. */
    private @Nullable Responder current;

    private BoundedStore.Section<String, SuspendedCall>.@Nullable Kept kept;
    private @Nullable Message pendingReply;

    SuspendedCall(RequestContext context, Message request) {
      this.context = context;
      this.method = request.method();
      this.name = McpHeaders.nameOf(request).text();
      this.request = request;
    }

    boolean isRetriedBy(RequestContext other, Message retry) {
      return other.principal().is(context.principal())
          && other.view().getClass() == context.view().getClass()
          && retry.is(method)
          && McpHeaders.nameOf(retry).text().equals(name);
    }

    void attach(Message next, Responder responder) {
      request = next;
      current = responder;
      responder.onDisconnect(this::abandon);
    }

    void resume(Message retry, Responder responder) {
      requireNonNull(kept).remove();
      attach(retry, responder);
      retry
          .params()
          .get("inputResponses")
          .fields()
          .forEach(
              (key, result) -> {
                Message question = result.isObject() ? questions.remove(key) : null;
                if (question != null) {
                  context.session().answer(Message.result(question.id(), result));
                }
              });
      if (pendingReply != null) {
        reply(pendingReply);
      } else if (!questions.isEmpty()) {
        suspend(responder);
      }
    }

    @Override
    public boolean send(Message message) {
      if (message.isRequest()) {
        questions.put(message.id().toString(), message);
        if (current != null) {
          suspend(current);
        } else {
          requireNonNull(kept).addBytes(message.json().size());
        }
      } else if (message.is("notifications/cancelled")) {
        questions.remove(message.params().get("requestId").toString());
      } else if (current != null && message.is("notifications/progress")) {
        Json token = request.meta().get("progressToken");
        return token.isPresent() && current.send(message.withParam("progressToken", token));
      } else if (current != null && !message.is("notifications/elicitation/complete")) {
        return current.send(message);
      }
      return true;
    }

    @Override
    public void reply(Message reply) {
      if (current != null) {
        current.reply(reply.withId(request.id()));
      } else if (requireNonNull(kept).isKept()) {
        pendingReply = reply;
        kept.addBytes(reply.json().size());
      }
    }

    @Override
    public void drop(Json id) {
      if (current != null) {
        current.drop(request.id());
      }
    }

    @Override
    public void onDisconnect(Runnable action) {
      onDisconnect.add(action);
    }

    private void suspend(Responder responder) {
      String state = prefix + UUID.randomUUID();
      Map<String, Json> inputs = new LinkedHashMap<>();
      questions.forEach(
          (key, question) ->
              inputs.put(key, ReplyTranslator.asInput(question.method(), question.params())));
      current = null;
      kept = suspended.add(state, this, TIMEOUT);
      Json result =
          Json.object("resultType", "input_required")
              .with("inputRequests", inputs)
              .with("requestState", state);
      kept.addBytes((long) request.json().size() + result.size());
      responder.reply(
          ReplyTranslator.adapt(context, request, Message.result(request.id(), result)));
    }

    /** Cancels the call if it still runs. The client's retry is then refused as stale. */
    void giveUp() {
      pendingReply = null;
      abandon();
    }

    private void abandon() {
      onDisconnect.forEach(Runnable::run);
    }
  }
}
