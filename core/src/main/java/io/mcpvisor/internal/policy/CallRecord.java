package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Sender;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.Message;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What has happened to one tool call so far. Only the call's own executor may read it. */
public final class CallRecord {
  /** How a call ended, in the words of the record of calls and of the metrics. */
  public enum Ending {
    OK,
    /** The server reported an error, in a result or as a JSON-RPC error. */
    ERROR,
    NOT_SENT,
    UNKNOWN,
    CANCELLED,
    /** A rule, a pin or a person kept it from being sent. */
    DENIED;

    public static Ending of(Outcome outcome) {
      if (outcome instanceof Outcome.Answered answered) {
        Message reply = answered.reply();
        return reply.isError() || reply.result().get("isError").isTrue() ? ERROR : OK;
      } else if (outcome instanceof Outcome.Failed failed) {
        return failed.mayHaveRun() ? UNKNOWN : NOT_SENT;
      } else if (outcome instanceof Outcome.Denied denied) {
        return denied.byPolicy() ? DENIED : NOT_SENT;
      }
      return CANCELLED;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  private final CallRequest request;
  private final long arrivedAt = System.nanoTime();
  private final Set<Stage> stages = EnumSet.noneOf(Stage.class);
  private String server = "";
  private @Nullable String tool;
  private @Nullable Outcome outcome;
  private Ending ending = Ending.UNKNOWN;
  private long nanos;

  CallRecord(CallRequest request) {
    this.request = request;
  }

  public Principal principal() {
    return request.principal();
  }

  public Sender sender() {
    return request.sender();
  }

  /** Returns "" if the call has not been routed to a server. */
  public String server() {
    return server;
  }

  /** Returns the server's name for the tool, or the client's if the call has not been routed. */
  public String tool() {
    return tool != null ? tool : request.tool();
  }

  public Json arguments() {
    return request.message().params().get("arguments");
  }

  public boolean hasReached(Stage stage) {
    return stages.contains(stage);
  }

  /** Returns how the call has ended, or how it would end if the gateway were killed now. */
  public Ending ending() {
    return outcome == null && hasReached(Stage.HELD) && !hasReached(Stage.APPROVED)
        ? Ending.NOT_SENT
        : ending;
  }

  /** Returns the time from the call's arrival to its end, or until now. */
  public long nanos() {
    return outcome == null ? System.nanoTime() - arrivedAt : nanos;
  }

  /** Returns the server's result, or missing if there is none. */
  public Json result() {
    return outcome instanceof Outcome.Answered answered ? answered.reply().result() : Json.MISSING;
  }

  /** Returns what went wrong, or "" if nothing did. It may hold secrets. */
  public String error() {
    if (outcome instanceof Outcome.Answered answered && ending == Ending.ERROR) {
      return answered.reply().isError() ? answered.reply().errorText() : Content.toText(result());
    } else if (outcome instanceof Outcome.Failed failed) {
      return failed.cause().summary();
    }
    return outcome instanceof Outcome.Denied denied
        ? denied.error().error().get("message").text()
        : "";
  }

  void routed(String server, String tool) {
    this.server = server;
    this.tool = tool;
  }

  void reached(Stage stage) {
    stages.add(stage);
  }

  void ended(Outcome outcome) {
    this.nanos = nanos();
    this.outcome = outcome;
    this.ending = Ending.of(outcome);
  }
}
