package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.SendCheck;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.ToolFilter;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.settings.Mistake;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Denies the calls that a restriction might cover, while a {@link Mistake} keeps it from applying.
 */
public final class MistakeInterceptor implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    // The entry may become wrong while the call waits for its server.
    return CallPipeline.check(() -> denial(request), request, listener, next);
  }

  /** Returns the check for a caller whose token or filter selects the server by its tags. */
  public static SendCheck tagCheck(Upstream server) {
    return () -> {
      Mistake mistake = server.definition().settings().mistake();
      return mistake != null && mistake.inDoubt().contains(Setting.TAGS)
          ? denied(server, mistake)
          : null;
    };
  }

  private static Outcome.@Nullable Denied denial(CallRequest request) {
    ServerDefinition server = request.server().definition();
    Mistake mistake = server.settings().mistake();
    if (mistake == null) {
      return null;
    }
    boolean coversTool =
        request.isToolCall()
            && (mistake.coversEveryTool()
                || !new ToolFilter(server.with(mistake.intended())).shows(request.tool()));
    return coversTool || mistake.coversEveryCall() ? denied(request.server(), mistake) : null;
  }

  private static Outcome.Denied denied(Upstream server, Mistake mistake) {
    return new Outcome.Denied(
        ErrorCode.INTERNAL_ERROR,
        "The call was not sent, because the entry of the server "
            + Text.quoted(server.name())
            + " may forbid it, and has a mistake that must be mended first: "
            + mistake.message());
  }
}
