package io.mcpvisor.internal.client;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import org.jspecify.annotations.Nullable;

/**
 * The client for which a call is made.
 *
 * @param session identifies who may see the server's requests and log messages; compared by
 *     identity
 * @param capabilities the client's capabilities, in the protocol's form
 * @param logLevel the least severe level of log messages that the client wants; null for none
 * @param takesRoundTrips whether the client answers an {@code input_required} result itself
 */
public record Caller(
    Object session,
    CallerKey key,
    Json capabilities,
    @Nullable String logLevel,
    boolean takesRoundTrips) {

  /**
   * Returns whether the client takes a task in place of any tool's result, as the extension lets
   * it.
   */
  public boolean takesUnaskedTasks() {
    return takesRoundTrips && Task.isExtensionIn(capabilities);
  }

  /** Returns whether the client expects that this request may be answered with a task. */
  public boolean takesTaskFor(Message request) {
    return request.is("tools/call")
        && (takesRoundTrips ? takesUnaskedTasks() : request.params().has("task"));
  }

  /** Returns the capability that the client lacks to answer a server's request, or null. */
  public @Nullable String lacks(Message request) {
    Json sampling = capabilities.get("sampling");
    Json elicitation = capabilities.get("elicitation");
    boolean byUrl = request.params().get("mode").text().equals("url");
    // An elicitation capability that names no mode means forms.
    boolean takesForms =
        elicitation.has("form") || (elicitation.isObject() && !elicitation.has("url"));
    return switch (request.method()) {
      case "sampling/createMessage" ->
          !sampling.isObject()
              ? "sampling"
              : request.params().has("tools") && !sampling.has("tools") ? "sampling.tools" : null;
      case "elicitation/create" ->
          byUrl
              ? (elicitation.has("url") ? null : "elicitation.url")
              : takesForms ? null : "elicitation";

      case "roots/list" -> capabilities.has("roots") ? null : "roots";
      // A result can carry only the requests that the protocol defines.
      default -> takesRoundTrips ? request.method() : null;
    };
  }
}
