package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.SendCheck;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pin.PinDiff;
import io.mcpvisor.internal.text.Text;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a call that a client has based on a saved tool, if the server turns out to have changed
 * that tool. Such a call could mean something else now. Used on the bridge's loop only.
 */
final class SavedToolCheck implements CallInterceptor {
  private final BridgedServer server;

  /** The saved tools that the client was shown, and of which it has learnt nothing newer. */
  private final Map<String, Json> believed = new HashMap<>();

  SavedToolCheck(BridgedServer server) {
    this.server = server;
  }

  void believe(Map<String, Json> savedTools) {
    believed.putAll(savedTools);
  }

  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    if (!request.isToolCall()) {
      return next.proceed(
          request, request.message().is("tools/list") ? onEnd(listener, this::listed) : listener);
    }
    server.noteCall();
    String name = request.tool();
    Json saved = believed.get(name);
    CallRequest checked = request;
    if (saved != null) {
      SendCheck check = () -> denial(name, saved);
      checked = request.withCheck(check.needingDefinitionIf(() -> true));
    }
    return next.proceed(checked, onEnd(listener, outcome -> called(name, outcome)));
  }

  /** A tool that a pin withholds is left to that pin, which does not show the new definition. */
  private Outcome.@Nullable Denied denial(String name, Json saved) {
    Json shown = server.supervisor().catalog().tool(name);
    boolean isWithheld =
        shown.isMissing() && server.supervisor().wholeCatalog().tool(name).isObject();
    if (isWithheld || takeSameArguments(saved, shown)) {
      return null;
    }
    return Outcome.Denied.byPolicy(
        "the tool "
            + Text.quoted(name)
            + " was listed from the server's last run, and "
            + (shown.isMissing()
                ? "the server does not list it now. List the tools again."
                : "now takes other arguments. Repeat the call by its new definition: " + shown));
  }

  private void called(String name, Outcome outcome) {
    if (outcome instanceof Outcome.Answered) {
      believed.remove(name);
    } else if (outcome instanceof Outcome.Denied) {
      learn(name, server.supervisor().catalog().tool(name));
    }
  }

  private void listed(Outcome outcome) {
    if (outcome instanceof Outcome.Answered answered) {
      answered
          .reply()
          .result()
          .get("tools")
          .items()
          .forEach(tool -> learn(tool.get("name").text(), tool));
    }
  }

  /** Notes that the client has been given this definition, which may still be the saved one. */
  private void learn(String name, Json tool) {
    believed.computeIfPresent(
        name, (unused, saved) -> tool.isObject() && !takeSameArguments(saved, tool) ? null : saved);
  }

  private static boolean takeSameArguments(Json one, Json other) {
    return other.isObject() && PinDiff.takeSameArguments(one, other);
  }

  private static CallListener onEnd(CallListener listener, Consumer<Outcome> action) {
    return new ForwardingCallListener(listener) {
      @Override
      public void ended(Outcome outcome) {
        action.accept(outcome);
        super.ended(outcome);
      }
    };
  }
}
