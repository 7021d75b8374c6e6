package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.FailureCause;

/**
 * Starts a server whose tools are not known yet, if a pin or a rule needs the definition of the
 * tool that is called.
 */
record ToolListInterceptor(RuleBook rules) implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    Upstream server = request.server();
    if (!request.isToolCall()
        || server.catalog().knows(ListKind.TOOLS)
        || !(server.definition().settings().get(Setting.PIN)
            || rules.current().readDefinitions())) {
      return next.proceed(request, listener);
    }
    DeferredCall call = new DeferredCall(listener);
    listener.reached(Stage.WAITING);
    server
        .wake()
        .thenAcceptAsync(
            status -> {
              if (server.catalog().knows(ListKind.TOOLS)) {
                call.proceed(next, request, listener);
              } else {
                FailureCause cause =
                    status.lastFailure() == null
                        ? FailureCause.of("it has not listed its tools")
                        : status.lastFailure().cause();
                call.end(
                    new Outcome.Failed(
                        Outcome.Reason.UNAVAILABLE, false, cause, status, status.since()));
              }
            },
            request.executor());
    return call;
  }
}
