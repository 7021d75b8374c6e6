package io.mcpvisor.internal.policy;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Decision;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.text.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules in force, and the approvals that reach beyond one call. Thread-safe. */
public final class RuleBook {
  private record ToolName(String server, String tool) {}

  /** An approval, which holds only for these rules and this definition of the tool. */
  private record Approval(Decision decision, Json definition) {
    boolean covers(Decision asked, ToolUse call) {
      return asked.isCoveredBy(decision) && definition.equals(call.definition());
    }
  }

  /** A session keeps no more approvals of either kind. Past this, the person is asked again. */
  private static final int MAX_APPROVALS = 256;

  private final @Nullable Approvals approvals;
  private volatile Rules rules = Rules.NONE;

  @GuardedBy("this")
  private final Map<Object, Map<ToolName, Approval>> bySession = new WeakHashMap<>();

  /**
   * The approved calls that their servers have answered with {@code input_required}, by {@link
   * #digest}.
   */
  @GuardedBy("this")
  private final Map<CallerKey, Map<String, Approval>> unfinished = new WeakHashMap<>();

  /** {@code approvals} is null where no person can be reached, but through the client. */
  public RuleBook(@Nullable Approvals approvals) {
    this.approvals = approvals;
  }

  public Rules current() {
    return rules;
  }

  /**
   * Replaces the rules, and returns whether they differ. An approval ends with the rule that asked
   * for it.
   */
  public synchronized boolean change(Rules next) {
    boolean differs =
        !next.all().map(Rule::toJson).toList().equals(rules.all().map(Rule::toJson).toList());
    rules = next;
    Decision remaining = new Decision(Action.ASK, next.all().toList());
    bySession
        .values()
        .forEach(
            own -> own.values().removeIf(approval -> !approval.decision.isCoveredBy(remaining)));
    return differs;
  }

  @Nullable Approvals approvals() {
    return approvals;
  }

  synchronized void approveForSession(CallRequest request, Decision decision, ToolUse call) {
    Map<ToolName, Approval> own =
        bySession.computeIfAbsent(request.caller().session(), unused -> new HashMap<>());
    if (own.size() < MAX_APPROVALS) {
      own.put(new ToolName(call.server(), call.tool()), new Approval(decision, call.definition()));
    }
  }

  /**
   * Approves the one retry with which a client on 2026-07-28 gives the server the input that it has
   * asked for.
   */
  synchronized void approveNextRound(
      CallRequest request, Decision decision, ToolUse call, Json requestState) {
    Map<String, Approval> own =
        unfinished.computeIfAbsent(request.caller().key(), unused -> new HashMap<>());
    if (own.size() < MAX_APPROVALS) {
      own.put(digest(call, requestState), new Approval(decision, call.definition()));
    }
  }

  /**
   * Returns whether an earlier approval covers this call. One that was for a single round is used
   * up.
   */
  synchronized boolean takeApproval(CallRequest request, Decision decision, ToolUse call) {
    Json params = request.message().params();
    Map<String, Approval> rounds = unfinished.get(request.caller().key());
    Approval round =
        rounds != null && (params.has("requestState") || params.has("inputResponses"))
            ? rounds.remove(digest(call, params.get("requestState")))
            : null;
    Map<ToolName, Approval> own = bySession.get(request.caller().session());
    Approval standing =
        own == null
            ? null
            : own.computeIfPresent(
                new ToolName(call.server(), call.tool()),
                (name, approval) ->
                    approval.definition.equals(call.definition()) ? approval : null);
    return Stream.of(round, standing)
        .anyMatch(approval -> approval != null && approval.covers(decision, call));
  }

  private static String digest(ToolUse call, Json requestState) {
    return Text.sha256(
        Json.of(
                List.of(
                    call.server(), call.tool(), call.arguments().toString(), requestState.text()))
            .toString());
  }
}
