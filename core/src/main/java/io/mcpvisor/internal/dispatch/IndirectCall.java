package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ArgumentCheck;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.text.Text;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A call that a model has made through {@code call_tool} or {@code call_read_only_tool}. It is
 * unwrapped before it enters the pipeline, so that rules and records see the real tool. The model
 * may never have seen that tool's schema.
 */
record IndirectCall(Message request, boolean onlyReads) {
  static final String CALL = "call_tool";
  static final String CALL_READ_ONLY = "call_read_only_tool";

  private static final Pattern BLAMES_ARGUMENTS =
      Pattern.compile("(?i)invalid (argument|param|input)|validation (error|failed)");

  /** Returns null unless the request is such a call, and names a tool. */
  static @Nullable IndirectCall of(RequestContext context, Message request) {
    if (context.view().ranker() == null || !request.is("tools/call")) {
      return null;
    }
    String wrapper = request.params().get("name").text();
    Json outer = request.params().get("arguments");
    // An argument beside "arguments" would be dropped without a word, and the tool would do
    // something else.
    boolean isWellFormed =
        outer.get("name").isString()
            && Set.of("name", "arguments").containsAll(outer.fields().keySet());
    return (wrapper.equals(CALL) || wrapper.equals(CALL_READ_ONLY)) && isWellFormed
        ? new IndirectCall(
            request
                .withParam("name", outer.get("name"))
                .withParam("arguments", asObject(outer.get("arguments"))),
            wrapper.equals(CALL_READ_ONLY))
        : null;
  }

  /**
   * Returns why the tool must not be called in this way, or null if it may be. It is asked again
   * just before sending.
   */
  Outcome.@Nullable Denied denial(Route route) {
    Json tool = route.server().catalog().tool(route.name());
    if (onlyReads && !tool.get("annotations").get("readOnlyHint").isTrue()) {
      return Outcome.Denied.byPolicy(
          "this tool is not marked as read-only. Use " + CALL + " for it.");
    }
    return Apps.isVisibleTo("model", tool)
        ? null
        : Outcome.Denied.byPolicy("only its server's app may call this tool.");
  }

  /** Returns the answer to arguments that cannot be right, or null. */
  Outcome.@Nullable Denied refusalOfArguments(Json tool) {
    return ArgumentCheck.problem(tool.get("inputSchema"), request.params().get("arguments"))
        .map(
            problem ->
                new Outcome.Denied(
                    ErrorCode.INVALID_PARAMS,
                    "The call was not sent, because " + problem + ". " + schemaOf(tool)))
        .orElse(null);
  }

  /** Adds the schema to a reply in which the server blames the arguments. */
  static Message explain(Message reply, Json tool) {
    if (reply.errorCode() == ErrorCode.INVALID_PARAMS) {
      return Message.result(
          reply.id(), Content.result(reply.errorText() + " " + schemaOf(tool), true));
    }
    return reply.result().get("isError").isTrue()
            && BLAMES_ARGUMENTS.matcher(Text.shorten(Content.toText(reply.result()), 1000)).find()
        ? reply.editResult(result -> Content.append(result, Content.text(schemaOf(tool))))
        : reply;
  }

  private static String schemaOf(Json tool) {
    return "The tool's inputSchema is: " + tool.get("inputSchema");
  }

  /** Some models write an object as a string, where the schema does not say what it holds. */
  private static Json asObject(Json arguments) {
    try {
      return arguments.isString()
          ? Json.parse(arguments.text())
          : arguments.isPresent() ? arguments : Json.EMPTY_OBJECT;
    } catch (JsonException e) {
      return arguments;
    }
  }
}
