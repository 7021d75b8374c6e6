package io.mcpvisor.internal.dispatch;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Instant;
import java.util.List;

/** Builds the replies that tell a client of a failed call. */
public final class FailureReplies {
  static final String FAILURE = "io.mcpvisor/failure";

  private FailureReplies() {}

  /**
   * Returns the reply to a failed request. A tool call gets a result and not an error, because a
   * model sees only results.
   */
  public static Message failure(Message request, Outcome.Failed failed, String hint) {
    return request.is("tools/call")
        ? Message.result(
            request.id(),
            Json.object("content", List.of(Content.text(textOf(failed, hint))))
                .with("isError", true)
                .with("_meta", Json.object(FAILURE, failed.toJson())))
        : error(request, failed, hint);
  }

  /**
   * Returns the reply to a tool call that a rule, a pin or a person has denied, or that {@code
   * call_tool} has found to be wrong.
   */
  static Message denial(Message request, String server, Outcome.Denied denied) {
    return Message.result(
        request.id(),
        Json.object("content", List.of(Content.text(denied.error().error().get("message").text())))
            .with("isError", true)
            .with(
                "_meta",
                Json.object(
                    FAILURE,
                    Json.object("server", server.isEmpty() && !denied.byPolicy() ? null : server)
                        .with("outcome", "not-sent")
                        .with("reason", denied.byPolicy() ? "denied" : "invalid"))));
  }

  static Message error(Message request, Outcome.Failed failed, String hint) {
    return Message.error(
        request.id(),
        ErrorCode.INTERNAL_ERROR,
        textOf(failed, hint),
        failed.toJson().with(FAILURE, failed.toJson()));
  }

  private static String textOf(Outcome.Failed failed, String hint) {
    return failed.describe() + (hint.isEmpty() ? "" : "\n\n" + hint);
  }

  /** Returns the failure for a server that has never been ready, so that its lists are unknown. */
  static Outcome.Failed neverUp(Status server, Instant now) {
    FailureCause cause =
        server.lastFailure() != null
            ? server.lastFailure().cause()
            : FailureCause.of(
                server.state() == ServerState.DISABLED
                    ? "it is disabled in its settings"
                    : "it has not said what it offers yet");
    return new Outcome.Failed(Outcome.Reason.UNAVAILABLE, false, cause, server, now);
  }
}
