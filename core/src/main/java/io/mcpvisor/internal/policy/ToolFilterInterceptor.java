package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.catalog.ToolFilter;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.text.Text;
import org.jspecify.annotations.Nullable;

/** Denies calls to a tool that {@code enabledTools} or {@code disabledTools} switches off. */
final class ToolFilterInterceptor implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    // The tool may be switched off while the call waits for its server.
    return request.isToolCall()
        ? CallPipeline.check(() -> denial(request), request, listener, next)
        : next.proceed(request, listener);
  }

  private static Outcome.@Nullable Denied denial(CallRequest request) {
    return new ToolFilter(request.server().definition()).shows(request.tool())
        ? null
        : new Outcome.Denied(
            ErrorCode.INVALID_PARAMS,
            "The tool "
                + Text.quoted(request.tool())
                + " is switched off by enabledTools or disabledTools in the server's settings.");
  }
}
