package io.mcpvisor.internal.policy;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.FailureCause;

/**
 * Starts a server whose tools are not known yet, if a pin or a rule needs the definition of the
 * tool that is called.
 */
record ToolListInterceptor(RuleBook rules, Clock clock) implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    Upstream server = request.server();
    if (!request.isToolCall()
        || server.catalog().knows(ListKind.TOOLS)
        || !(PinInterceptor.isPinned(server)
            || rules.current().readDefinitionsOf(request.serverName()))) {
      return next.proceed(request, listener);
    }
    DeferredCall call = new DeferredCall(listener);
    Runnable endWait =
        () -> {
          Status status = server.status();
          // Rules can do without the definition, as they only tighten then.
          if (server.catalog().knows(ListKind.TOOLS)
              || (status.state() == ServerState.READY && !PinInterceptor.isPinned(server))) {
            call.proceed(next, request, listener);
          } else {
            FailureCause cause =
                status.lastFailure() == null
                    ? FailureCause.of("it has not listed its tools")
                    : status.lastFailure().cause();
            call.end(
                new Outcome.Failed(Outcome.Reason.UNAVAILABLE, false, cause, status, clock.now()));
          }
        };
    listener.reached(Stage.WAITING);
    ResettableTimer timeout = new ResettableTimer(clock, request.executor(), endWait);
    timeout.scheduleIn(server.definition().settings().get(Setting.WAIT_TIMEOUT));
    server
        .wake()
        .thenRunAsync(
            () -> {
              timeout.clear();
              endWait.run();
            },
            request.executor());
    return call;
  }
}
