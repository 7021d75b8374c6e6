package io.mcpvisor.internal.policy;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.rule.Decision;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call that waits, unsent, for a person's answer. The first answer counts, whoever gives it. Only
 * {@link #answer} and the descriptions may be used off the call's executor.
 */
public final class HeldCall {
  /**
   * What ends the wait.
   *
   * @param refusal why the call is not sent; null if it is approved
   * @param forSession whether the session's later calls of this tool are approved too
   */
  public record Answer(@Nullable String refusal, boolean forSession) {
    public static final Answer ONCE = new Answer(null, false);
    public static final Answer FOR_SESSION = new Answer(null, true);
    public static final Answer DENIED =
        refusal("a person has denied it. Do not try to get around that.");

    static Answer refusal(String why) {
      return new Answer(why, false);
    }
  }

  /** A person must be able to read all that is approved. */
  private static final int MAX_ARGUMENTS_SIZE = 1 << 20;

  private static final int MAX_ELICITED_SIZE = 4 << 10;
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(5);

  /** Progress must increase, so ours counts in millionths and stays below the server's. */
  private static final int PROGRESS_SCALE = 6;

  final CompletableFuture<Answer> answer = new CompletableFuture<>();
  final CallRequest request;
  private final Decision decision;
  private final ToolUse use;
  private final CallListener listener;
  private final RuleBook book;
  private final Clock clock;
  private final DeferredCall call;
  private final ResettableTimer expiry;
  private final ResettableTimer progressTimer;
  private final Instant since;
  private final boolean elicits;
  private volatile Duration limit;
  private long progress;

  HeldCall(
      CallRequest request,
      Decision decision,
      ToolUse use,
      CallListener listener,
      RuleBook book,
      Clock clock) {
    this.request = request;
    this.decision = decision;
    this.use = use;
    this.listener = listener;
    this.book = book;
    this.clock = clock;
    this.call = new DeferredCall(listener);
    this.since = clock.now();
    this.expiry = new ResettableTimer(clock, request.executor(), this::expire);
    this.progressTimer = new ResettableTimer(clock, request.executor(), this::sendProgress);
    this.elicits =
        decision.mayElicit()
            && use.arguments().size() <= MAX_ELICITED_SIZE
            && request.caller().lacks(question()) == null;
    this.limit = limit(elicits);
  }

  /** Ends the wait, and returns false if something else has ended it first. */
  public boolean answer(Answer given) {
    return answer.complete(given);
  }

  public ToolUse use() {
    return use;
  }

  public ServerState serverState() {
    return request.server().status().state();
  }

  public boolean hasSession() {
    return request.sender().hasSession();
  }

  /**
   * The arguments are given as text, since a reader that parses them might round a number or drop a
   * duplicate key.
   */
  public Json toJson() {
    return Json.object("at", since)
        .with("expiresAt", since.plus(limit))
        .with("client", request.principal().name())
        .with("clientName", use.client())
        .with("folder", request.sender().folder())
        .with("hasSession", hasSession())
        .with("server", use.server())
        .with("tool", use.tool())
        .with("rules", decision.rules().stream().map(Rule::toJson).toList())
        .with("argumentsText", argumentsText());
  }

  boolean isRetryOf(HeldCall earlier) {
    return request.caller().key() == earlier.request.caller().key()
        && request.sender().equals(earlier.request.sender())
        && request.server().equals(earlier.request.server())
        && use.withArguments(Json.MISSING).equals(earlier.use.withArguments(Json.MISSING))
        && areSame(use.arguments(), earlier.use.arguments());
  }

  /** A model may write the same arguments in another order. */
  private static boolean areSame(Json arguments, Json others) {
    return arguments.equals(others)
        || (arguments.isWhollyReadObject()
            && others.isWhollyReadObject()
            && arguments.fields().equals(others.fields()));
  }

  CallHandle start(CallInterceptor.Chain approved) {
    Approvals approvals = book.approvals();
    if (approvals == null && !elicits) {
      call.end(
          Outcome.Denied.byPolicy(
              "a rule wants a person to approve it, and this server runs outside the gateway, where nobody can be asked."));
      return call;
    } else if (use.arguments().size() > MAX_ARGUMENTS_SIZE) {
      call.end(
          Outcome.Denied.byPolicy(
              "a rule wants a person to approve it, and nobody can review arguments of over "
                  + Units.size(MAX_ARGUMENTS_SIZE)
                  + "."));
      return call;
    }
    listener.reached(Stage.HELD);
    answer.thenAcceptAsync(given -> answered(given, approved), request.executor());
    expiry.scheduleIn(limit);
    sendProgress();
    if (approvals != null) {
      approvals.add(this);
    }
    if (elicits) {
      elicit();
    }
    return reason -> {
      answer(Answer.refusal("its client has cancelled it."));
      call.cancel(reason);
    };
  }

  private void answered(Answer given, CallInterceptor.Chain approved) {
    expiry.clear();
    progressTimer.clear();
    if (given.refusal != null) {
      call.end(Outcome.Denied.byPolicy(given.refusal));
      return;
    } else if (given.forSession) {
      book.approveForSession(request, decision, use);
    }
    call.proceed(approved, request, new LaterProgress());
  }

  /** A client that hears nothing gives up after about a minute. */
  private Duration limit(boolean isAsking) {
    Duration quiet = request.server().definition().settings().get(Setting.WAIT_TIMEOUT);
    return (isAsking || progressToken().isPresent()) && listener.isConnected()
        ? Collections.max(List.of(quiet, LONGEST_WAIT))
        : quiet;
  }

  private void shortenWait() {
    if (!answer.isDone()) {
      limit = limit(false);
      expiry.scheduleIn(
          Collections.max(
              List.of(Duration.ZERO, Duration.between(clock.now(), since.plus(limit)))));
    }
  }

  private void expire() {
    answer(
        Answer.refusal(
            "a rule wants a person to approve it, and nobody has done so in "
                + Units.duration(limit)
                + ". Ask the user to watch mcpvisor approvals or the dashboard, and then repeat the call."));
  }

  private void sendProgress() {
    if (!listener.isConnected()) {
      shortenWait();
    } else if (progressToken().isPresent() && call.isWaiting()) {
      listener.notified(
          Message.of(
              "notifications/progress",
              Json.object("progressToken", progressToken())
                  .with("progress", BigDecimal.valueOf(++progress, PROGRESS_SCALE))
                  .with(
                      "message", "Waiting for a person to approve this call: mcpvisor approvals")));
      progressTimer.scheduleIn(PROGRESS_INTERVAL);
    }
  }

  /**
   * A client that dismisses the question, or fails at it, leaves the call to the other ways of
   * answering.
   */
  private void elicit() {
    CompletableFuture<Message> reply = new CompletableFuture<>();
    answer.thenRun(() -> reply.cancel(false));
    reply.thenAccept(
        said -> {
          String action = said.result().get("action").text();
          if (action.equals("accept") && said.result().get("content").get("approve").isTrue()) {
            answer(Answer.ONCE);
          } else if (action.equals("accept")
              || action.equals("decline")
              || book.approvals() == null) {
            answer(Answer.DENIED);
          } else {
            request.executor().execute(this::shortenWait);
          }
        });
    listener.asked(question(), reply);
  }

  /** The form has a field, because some clients accept an empty one without asking. */
  private Message question() {
    Json field =
        Json.object("type", "boolean").with("title", "Run this call").with("default", false);
    String text =
        "Run "
            + Text.quoted(use.tool())
            + " on "
            + Text.quoted(use.server())
            + " with these arguments? "
            + argumentsText();
    return Message.of(
            "elicitation/create",
            Json.object("message", text)
                .with(
                    "requestedSchema",
                    Json.object("type", "object")
                        .with("properties", Json.object("approve", field))
                        .with("required", List.of("approve"))))
        .withId(Json.of("approval"));
  }

  private String argumentsText() {
    return use.arguments().isMissing() ? "{}" : Text.visibleJson(use.arguments().toString());
  }

  private Json progressToken() {
    return request.message().meta().get("progressToken");
  }

  /**
   * Drops a progress of the server's that would not be an increase, such as a first one of zero.
   */
  private final class LaterProgress extends ForwardingCallListener {
    LaterProgress() {
      super(listener);
    }

    @Override
    public void notified(Message notification) {
      Json value = notification.params().get("progress");
      if (!notification.is("notifications/progress")
          || value.kind() != Json.Kind.NUMBER
          || Double.parseDouble(value.toString())
              > BigDecimal.valueOf(progress, PROGRESS_SCALE).doubleValue()) {
        super.notified(notification);
      }
    }
  }
}
