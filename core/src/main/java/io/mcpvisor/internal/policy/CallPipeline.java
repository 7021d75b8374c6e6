package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.SendCheck;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.rule.Rules;
import java.util.List;

/**
 * The steps through which every request passes, whether it comes from the gateway, from {@code
 * wrap} or from the library. The constructor lists the steps. A request passes them in that order,
 * and its outcome passes them in reverse.
 *
 * <p>The <i>router</i> runs between the two lists. It is an interceptor that the caller of {@link
 * #call} supplies. The router finds the request's server, or else answers the request itself, as
 * for {@code tools/list} or an unknown tool. After the last step, the server's supervisor puts the
 * call in its {@link io.mcpvisor.internal.call.CallTable}. Thread-safe.
 */
public final class CallPipeline {
  private final ShutdownInterceptor shutdown = new ShutdownInterceptor();
  private final List<CallInterceptor> beforeRouting;
  private final CallInterceptor.Chain toServer;
  private final RuleBook rules;

  /** Creates the pipeline of a program that has no tokens and keeps no records. */
  public CallPipeline(ByteBudget replies, Clock clock) {
    this(replies, clock, Oversight.NONE);
  }

  /** Lists the interceptors. To add one, add its line here. */
  public CallPipeline(ByteBudget replies, Clock clock, Oversight oversight) {
    rules = oversight.rules();
    // These steps see each request once, with the names that the client has used.
    beforeRouting =
        List.of(
            new RecordingInterceptor(
                oversight.recorders()), // First, so that it records denied calls too.
            oversight.receiving(),
            shutdown,
            new RateLimitInterceptor(oversight.rateLimits(), clock));
    // These steps see a request that goes to a server, with that server's own names.
    List<CallInterceptor> afterRouting =
        List.of(
            new ToolFilterInterceptor(),
            new MistakeInterceptor(),
            new ToolListInterceptor(rules, clock),
            new PinInterceptor(),
            new RuleInterceptor(
                rules, clock), // After all that may deny, so that nobody is asked in vain.
            oversight.sending(),
            new RestartNoticeInterceptor()); // Last, so that it sees each reply of the server.
    toServer =
        chain(
            afterRouting,
            (request, listener) ->
                request
                    .server()
                    .call(request, new QueuedCallListener(listener, request.executor(), replies)));
  }

  /** Sends a request through the pipeline. The listener may get the outcome before this returns. */
  public CallHandle call(CallRequest request, CallInterceptor router, CallListener listener) {
    return chain(beforeRouting, (admitted, inner) -> router.intercept(admitted, inner, toServer))
        .proceed(request, listener);
  }

  /** Returns the rules as they are now. A list must leave out the tools that they hide. */
  public Rules rules() {
    return rules.current();
  }

  /** Denies each request that arrives from now on. Open requests go on. */
  public void shutDown() {
    shutdown.shuttingDown = true;
  }

  /** Returns the router for a caller that has named its server. */
  public static CallInterceptor routerTo(Upstream server) {
    return (request, listener, next) -> {
      listener.routed(server.name(), request.tool());
      return next.proceed(request.routedTo(server, request.message()), listener);
    };
  }

  /** Runs a check now, and again just before each attempt is sent. */
  static CallHandle check(
      SendCheck check, CallRequest request, CallListener listener, CallInterceptor.Chain next) {
    Outcome.Denied denial = check.denial();
    if (denial != null) {
      listener.ended(denial);
      return CallHandle.ENDED;
    }
    return next.proceed(request.withCheck(check), listener);
  }

  private static CallInterceptor.Chain chain(
      List<CallInterceptor> steps, CallInterceptor.Chain end) {
    CallInterceptor.Chain chain = end;
    for (int i = steps.size() - 1; i >= 0; i--) {
      CallInterceptor step = steps.get(i);
      CallInterceptor.Chain next = chain;
      if (step != CallInterceptor.NONE) {
        chain = (request, listener) -> step.intercept(request, listener, next);
      }
    }
    return chain;
  }
}
