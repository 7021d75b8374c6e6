package io.mcpvisor.internal.call;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How a call ended. It keeps this form through the pipeline, and becomes a reply only after it. */
public sealed interface Outcome {
  /** Changes the reply, if this outcome has one. */
  default Outcome editReply(UnaryOperator<Message> edit) {
    return this;
  }

  /**
   * The request was answered, with a result or an error.
   *
   * @param generation the process that replied; null if mcpvisor made the reply
   * @param stateLost whether this is the caller's first tool result since the server restarted
   */
  record Answered(Message reply, @Nullable Generation generation, boolean stateLost)
      implements Outcome {
    public Answered(Message reply) {
      this(reply, null, false);
    }

    @Override
    public Answered editReply(UnaryOperator<Message> edit) {
      return new Answered(edit.apply(reply), generation, stateLost);
    }

    public static String restartNotice(String server) {
      return "[mcpvisor] MCP server "
          + Text.quoted(server)
          + " has restarted since your earlier calls. Its state was lost: open pages, sessions and transactions are gone.";
    }
  }

  /**
   * mcpvisor refused the request with this error, and no server has received it.
   *
   * @param byPolicy whether a rule, a pin or a person has decided this, which the model should be
   *     told
   */
  record Denied(Message error, boolean byPolicy) implements Outcome {
    public static Denied byPolicy(String why) {
      return new Denied(
          Message.error(
              Json.NULL, ErrorCode.INVALID_PARAMS, "The call was not sent, because " + why),
          true);
    }

    public Denied(Message error) {
      this(error, false);
    }

    public Denied(int code, String why) {
      this(Message.error(Json.NULL, code, why));
    }
  }

  /** The caller gave up. */
  record Cancelled(boolean mayHaveRun) implements Outcome {}

  /**
   * No reply will come.
   *
   * @param mayHaveRun false only if the server is sure not to have acted on the call
   * @param server the server's status when the call failed
   */
  record Failed(Reason reason, boolean mayHaveRun, FailureCause cause, Status server, Instant at)
      implements Outcome {
    /** Names the server, the cause, whether the call may have run, and what happens next. */
    public String describe() {
      String name = "MCP server " + Text.quoted(server.name());
      String what =
          switch (reason) {
            case DIED -> name + " was lost during this call: ";
            case UNAVAILABLE -> name + " is not available: ";
            case TIMEOUT, UNUSABLE_REPLY -> name + " failed this call: ";
            case OVERLOADED -> name + " is too busy: ";
          };
      String effect =
          mayHaveRun
              ? ". The call may have run, so check its effect before you repeat it. "
              : ". The call was not sent, so it is safe to repeat. ";
      return what + cause.summary() + effect + next() + cause.stderrParagraph();
    }

    /** Describes the failure for an operation that was no call, such as waiting for a start. */
    public String describeOutage() {
      return "MCP server "
          + Text.quoted(server.name())
          + " is not available: "
          + cause.summary()
          + ". "
          + next()
          + cause.stderrParagraph();
    }

    public Failed because(FailureCause other) {
      return new Failed(reason, mayHaveRun, other, server, at);
    }

    public Failed named(String name) {
      return new Failed(reason, mayHaveRun, cause, server.named(name), at);
    }

    public Json toJson() {
      return Json.object("server", server.name())
          .with("outcome", mayHaveRun ? "unknown" : "not-sent")
          .with("reason", reason.name().toLowerCase(Locale.ROOT).replace('_', '-'))
          .with("cause", cause.toJson())
          .with("state", server.state().toString())
          .with("nextAttempt", server.attempting() ? at : server.nextAttempt())
          .with("next", next());
    }

    private String next() {
      Instant attempt = server.nextAttempt();
      if (server.attempting()) {
        return "The server is "
            + (server.state() == ServerState.STARTING ? "still starting" : "being restarted")
            + ", and the next call will wait for it.";
      } else if (attempt != null) {
        return "mcpvisor starts the server again in "
            + Units.duration(Duration.between(at, attempt))
            + ", or sooner for a later call.";
      }
      return switch (server.state()) {
        case READY ->
            reason == Reason.DIED
                ? "mcpvisor checks whether the server is still there, and reconnects if it must."
                : "The server is still running.";
        case UNRESPONSIVE ->
            reason == Reason.DIED
                ? "mcpvisor checks whether the server is still there, and reconnects if it must."
                : "The server is unresponsive. If it answers no probes, and restarts are not off, it is replaced once no call can be keeping it busy.";
        case DISABLED, INVALID -> "The server stays off until that is changed.";
        case NEEDS_AUTH -> "The server stays down until someone gives it credentials.";
        case IDLE ->
            reason == Reason.OVERLOADED
                ? "The next call tries again to start it."
                : "It takes no more calls from here.";
        default -> "The server stays down until someone restarts it.";
      };
    }
  }

  /** Why a call failed. */
  enum Reason {
    DIED,
    UNAVAILABLE,
    TIMEOUT,
    UNUSABLE_REPLY,
    OVERLOADED
  }
}
