package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.SendCheck;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Lets a pinned server run only the tools in its catalog, from which {@link Pins} has removed the
 * new and the changed.
 */
final class PinInterceptor implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    if (!request.isToolCall()) {
      return next.proceed(request, listener);
    }
    // The tool may change, as in a restart, while the call waits.
    SendCheck check = () -> denial(request);
    return CallPipeline.check(
        check.needingDefinitionIf(() -> isPinned(request.server())), request, listener, next);
  }

  private static Outcome.@Nullable Denied denial(CallRequest request) {
    Upstream server = request.server();
    return !isPinned(server) || server.catalog().tool(request.tool()).isObject()
        ? null
        : Outcome.Denied.byPolicy(
            "the server "
                + Text.quoted(request.serverName())
                + " is pinned, and "
                + Text.quoted(request.tool())
                + " is not among its accepted tools. If it is new or changed, a person can see that with: "
                + Text.command("pins", request.serverName()));
  }

  static boolean isPinned(Upstream server) {
    return server.definition().settings().get(Setting.PIN);
  }
}
