package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.SendCheck;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Decision;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import org.jspecify.annotations.Nullable;

/**
 * Allows, holds or denies each tool call, as the rules say. They are asked again just before the
 * call is sent.
 */
record RuleInterceptor(RuleBook book, Clock clock) implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    Rules rules = book.current();
    if (Rules.isAmbiguous(request.message())) {
      listener.ended(
          Outcome.Denied.byPolicy(
              "two of its keys differ only in case, so mcpvisor cannot tell which the server reads. Spell them as the protocol does."));
      return CallHandle.ENDED;
    } else if (!request.isToolCall()) {
      return next.proceed(request, listener);
    }
    Decision decision = rules.isEmpty() ? null : rules.decide(useOf(request));
    if (decision == null || decision.action() != Action.ASK) {
      SendCheck check = () -> denial(request, null, Json.MISSING);
      return CallPipeline.check(
          check.needingDefinitionIf(() -> book.current().readDefinitionsOf(request.serverName())),
          request,
          listener,
          next);
    }
    ToolUse use = useOf(request);
    Chain approved = (unchanged, inner) -> sendApproved(unchanged, decision, use, inner, next);
    return book.takeApproval(request, decision, use)
        ? approved.proceed(request, listener)
        : new HeldCall(request, decision, use, listener, book, clock).start(approved);
  }

  private CallHandle sendApproved(
      CallRequest request, Decision decision, ToolUse use, CallListener listener, Chain next) {
    listener.reached(Stage.APPROVED);
    CallListener rounds =
        new ForwardingCallListener(listener) {
          @Override
          public void ended(Outcome outcome) {
            if (outcome instanceof Outcome.Answered answered && answered.reply().needsInput()) {
              book.approveNextRound(
                  request, decision, use, answered.reply().result().get("requestState"));
            }
            super.ended(outcome);
          }
        };
    SendCheck check = () -> denial(request, decision, use.definition());
    return CallPipeline.check(
        check.needingDefinitionIf(() -> true), request.withoutReplay(), rounds, next);
  }

  /**
   * {@code approved} is null unless a person has approved the call, when its tool had this
   * definition.
   */
  private Outcome.@Nullable Denied denial(
      CallRequest request, @Nullable Decision approved, Json definition) {
    Rules rules = book.current();
    if (rules.isEmpty()) {
      return null;
    }
    ToolUse use = useOf(request);
    Decision decision = rules.decide(use);
    return switch (decision.action()) {
      case ALLOW -> null;
      case DENY -> Outcome.Denied.byPolicy(reasonOf(decision.rules().get(0), request.principal()));
      case ASK ->
          approved != null && decision.isCoveredBy(approved) && definition.equals(use.definition())
              ? null
              : Outcome.Denied.byPolicy(
                  "its rule or its tool has changed while it waited. Repeat the call to have a person asked.");
    };
  }

  private static String reasonOf(Rule rule, Principal principal) {
    if (rule.problem() != null) {
      return "a rule that may deny it cannot be read. "
          + (principal.trusted() ? rule.problem() : "The gateway's owner must mend it.");
    }
    return (principal.trusted() ? "the rule " + rule.toJson() : "a rule")
        + " denies it. Do not try to get around that.";
  }

  private static ToolUse useOf(CallRequest request) {
    return new ToolUse(
        request.serverName(),
        request.tool(),
        request.server().catalog().tool(request.tool()),
        request.principal().token(),
        request.sender().name(),
        request.message().params().get("arguments"));
  }
}
