package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.Principal;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * The parts of the pipeline that a gateway adds. The library and {@code wrap} have none of them.
 *
 * @param rateLimits gives a principal's requests a minute, or zero if it has no limit
 * @param receiving traces each request that a client sends
 * @param sending traces each request that goes to a server
 */
public record Oversight(
    ToIntFunction<Principal> rateLimits,
    List<CallRecorder> recorders,
    RuleBook rules,
    CallInterceptor receiving,
    CallInterceptor sending) {
  public static final Oversight NONE = of(principal -> 0, List.of(), new RuleBook(null));

  /** Returns this oversight with one more step that sees each request that a client sends. */
  public Oversight alsoReceiving(CallInterceptor step) {
    return new Oversight(
        rateLimits,
        recorders,
        rules,
        (request, listener, next) ->
            receiving.intercept(
                request, listener, (traced, inner) -> step.intercept(traced, inner, next)),
        sending);
  }

  /** Returns an oversight with no tracing. */
  public static Oversight of(
      ToIntFunction<Principal> rateLimits, List<CallRecorder> recorders, RuleBook rules) {
    return new Oversight(rateLimits, recorders, rules, CallInterceptor.NONE, CallInterceptor.NONE);
  }
}
