package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.text.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Translates a reply into the client's revision. In the names here, <i>new</i> means 2026-07-28,
 * and <i>old</i> means any earlier revision.
 */
final class ReplyTranslator {
  private static final int URL_ELICITATION_REQUIRED = -32042;

  private ReplyTranslator() {}

  static Message adapt(RequestContext context, Message request, Message reply) {
    Revision revision = context.revision();
    if (revision.isStateless()) {
      return reply.isError()
          ? newError(context, reply)
          : reply.editResult(result -> newResult(context, request, result));
    } else if (request.is("tools/list")) {
      return reply.editResult(
          result -> result.update("tools", tools -> tools.map(ReplyTranslator::oldTool)));
    } else if (!request.is("tools/call") && !request.is("prompts/get")) {
      return reply;
    }
    Message adapted = reply.editResult(ReplyTranslator::oldStructuredContent);
    return revision.isBefore(Revision.V2025_06_18)
        ? Content.edit(adapted, block -> oldBlock(revision, block))
        : adapted;
  }

  /** Returns a server's request as an entry of {@code inputRequests}. */
  static Json asInput(String method, Json params) {
    return Json.object("method", method).with("params", params.without("elicitationId"));
  }

  /** Adapts the reply that a task's state carries on 2026-07-28. */
  static Message asTaskResult(Message reply) {
    return reply.editResult(ReplyTranslator::withResultType);
  }

  private static Json withResultType(Json result) {
    return result.update("resultType", type -> type.isPresent() ? type : Json.of("complete"));
  }

  private static Json newResult(RequestContext context, Message request, Json result) {
    Json adapted =
        withResultType(result)
            .update(
                "_meta", meta -> meta.with(RequestMeta.SERVER_INFO, context.view().serverInfo()));
    boolean cacheable =
        request.is("resources/read")
            || request.is("server/discover")
            || ListKind.askedBy(request.method()) != null;
    if (!cacheable || !adapted.get("resultType").text().equals("complete")) {
      return adapted;
    }
    // An old server gives no cache hints. Allow no caching, and no sharing with other users.
    return adapted
        .update("ttlMs", ttl -> ttl.isPresent() ? ttl : Json.of(0))
        .update("cacheScope", scope -> scope.isPresent() ? scope : Json.of("private"));
  }

  private static Message newError(RequestContext context, Message reply) {
    Json error = reply.error();
    List<Json> elicitations = error.get("data").get("elicitations").items();
    if (reply.errorCode() == ErrorCode.RESOURCE_NOT_FOUND) {
      return Message.error(
          reply.id(), ErrorCode.INVALID_PARAMS, error.get("message").text(), error.get("data"));
    } else if (reply.errorCode() != URL_ELICITATION_REQUIRED || elicitations.isEmpty()) {
      return reply;
    }
    if (!context.caller().capabilities().get("elicitation").has("url")) {
      Json needed =
          Json.object(
              "requiredCapabilities",
              Json.object("elicitation", Json.object("url", Json.EMPTY_OBJECT)));
      return Message.error(
          reply.id(), ErrorCode.MISSING_CLIENT_CAPABILITY, error.get("message").text(), needed);
    }
    // The error and input_required mean the same: send the user to these URLs, then call again.
    Map<String, Json> inputs = new LinkedHashMap<>();
    elicitations.forEach(
        params -> inputs.put("url-" + inputs.size(), asInput("elicitation/create", params)));
    return Message.result(
        reply.id(), Json.object("resultType", "input_required").with("inputRequests", inputs));
  }

  /**
   * Adapts a tool's schemas. Before 2026-07-28, an output schema must have the type object, and a
   * property's schema cannot be a boolean.
   */
  private static Json oldTool(Json tool) {
    return tool.update("inputSchema", ReplyTranslator::oldSchema)
        .update(
            "outputSchema",
            schema ->
                JsonSchema.isOfObjects(schema)
                    ? oldSchema(
                        schema.update("type", type -> type.isMissing() ? Json.of("object") : type))
                    : Json.MISSING);
  }

  private static Json oldSchema(Json schema) {
    return schema.update(
        "properties",
        properties -> {
          for (Map.Entry<String, Json> property : properties.fields().entrySet()) {
            if (!property.getValue().isObject()) {
              properties =
                  properties.with(
                      property.getKey(),
                      property.getValue().isTrue()
                          ? Json.EMPTY_OBJECT
                          : Json.object("not", Json.EMPTY_OBJECT));
            }
          }
          return properties;
        });
  }

  private static Json oldStructuredContent(Json result) {
    Json value = result.get("structuredContent");
    // A result without resultType comes from an old server, and is passed on unchanged.
    if (value.isMissing() || value.isObject() || !result.has("resultType")) {
      return result;
    }
    Json plain = result.without("structuredContent");
    return result.get("content").items().isEmpty()
        ? Content.append(plain, Content.text(value.toString()))
        : plain;
  }

  private static Json oldBlock(Revision revision, Json block) {
    String type = block.get("type").text();
    if (type.equals("resource_link")) {
      return Content.text(
          "Resource " + Text.quoted(block.get("name").text()) + ": " + block.get("uri").text());
    } else if (type.equals("audio") && revision.isBefore(Revision.V2025_03_26)) {
      Json sound =
          Json.object("uri", "audio://inline")
              .with("mimeType", block.get("mimeType"))
              .with("blob", block.get("data"));
      return Json.object("type", "resource").with("resource", sound);
    }
    return block;
  }
}
