package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;

/** Denies every new request once the program has begun to shut down. */
final class ShutdownInterceptor implements CallInterceptor {
  volatile boolean shuttingDown;

  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    // The client of a running task needs these requests to get its result.
    if (!shuttingDown || request.message().method().startsWith("tasks/")) {
      return next.proceed(request, listener);
    }
    listener.ended(new Outcome.Denied(Message.shuttingDown(Json.NULL)));
    return CallHandle.ENDED;
  }
}
