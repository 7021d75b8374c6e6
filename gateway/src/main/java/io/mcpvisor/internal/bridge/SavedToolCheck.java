package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.json.Json;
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

  static boolean takeSameArguments(Json one, Json other) {
    return other.isObject() && one.get("inputSchema").equals(other.get("inputSchema"));
  }

  void believe(Map<String, Json> savedTools) {
    believed.putAll(savedTools);
  }

  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    if (request.isToolCall()) {
      String tool = request.tool();
      return next.proceed(
          believed.containsKey(tool) ? request.withCheck(() -> denial(tool)) : request,
          onEnd(listener, outcome -> called(tool, outcome)));
    }
    return next.proceed(
        request, request.message().is("tools/list") ? onEnd(listener, this::listed) : listener);
  }

  /** The catalog differs if the tool has changed again, or if a pin hides it and will refuse it. */
  private Outcome.@Nullable Denied denial(String tool) {
    Json now = server.replacementOf(tool);
    Json shown = server.supervisor().catalog().tool(tool);
    if (now == null || (now.isMissing() ? shown.isObject() : !takeSameArguments(now, shown))) {
      return null;
    }
    return Outcome.Denied.byPolicy(
        "the tool "
            + Text.quoted(tool)
            + " was listed from the server's last run, and "
            + (now.isMissing()
                ? "the server no longer has it. List the tools again."
                : "now takes other arguments. Repeat the call by its new definition: " + shown));
  }

  private void called(String tool, Outcome outcome) {
    Json now = server.replacementOf(tool);
    if (outcome instanceof Outcome.Answered) {
      server.noteAnsweredCall();
    } else if (outcome instanceof Outcome.Denied && now != null && now.isObject()) {
      believed.remove(tool);
    }
  }

  private void listed(Outcome outcome) {
    if (outcome instanceof Outcome.Answered answered && !answered.reply().isError()) {
      Map<String, Json> listed = new HashMap<>();
      answered
          .reply()
          .result()
          .get("tools")
          .items()
          .forEach(tool -> listed.put(tool.get("name").text(), tool));
      believed
          .entrySet()
          .removeIf(
              tool ->
                  listed.containsKey(tool.getKey())
                      && !takeSameArguments(tool.getValue(), listed.get(tool.getKey())));
    }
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
