package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.Route;
import java.util.Set;

/**
 * Adds the restart notice to a tool's result. Some clients show the model only the structured
 * content of a result that has it, so the notice goes there too, unless that would fail the result.
 */
final class RestartNotice {
  private static final String MEMBER = "mcpvisorNotice";

  /** This client shows only the structured content, and does not check it against the schema. */
  private static final String CODEX = "codex-mcp-client";

  /** These clients, Claude Code and Copilot CLI, show only the structured content, and check it. */
  private static final Set<String> CHECKING_CLIENTS =
      Set.of("claude-code", "github-copilot-developer");

  /** A schema with no other keywords takes an object with one more member. */
  private static final Set<String> OPEN_KEYWORDS =
      Set.of(
          "$schema",
          "$id",
          "$defs",
          "definitions",
          "type",
          "title",
          "description",
          "properties",
          "required");

  private RestartNotice() {}

  static Message add(Message reply, String serverName, Route tool, String client) {
    String notice = Outcome.Answered.restartNotice(serverName);
    Json schema = tool.server().catalog().tool(tool.name()).get("outputSchema");
    boolean takesMember = client.equals(CODEX) || isOpen(schema) || declaresMember(schema, client);
    return reply.editResult(
        result ->
            Content.append(result, Content.text(notice))
                .update(
                    "structuredContent",
                    value ->
                        takesMember && value.isObject() && !value.has(MEMBER)
                            ? value.with(MEMBER, notice)
                            : value));
  }

  /** Returns the tool as it is listed for this client, whose check must let the notice through. */
  static Json declare(Json tool, String client) {
    return declaresMember(tool.get("outputSchema"), client)
        ? tool.update(
            "outputSchema",
            schema ->
                schema.update("properties", own -> own.with(MEMBER, Json.object("type", "string"))))
        : tool;
  }

  private static boolean declaresMember(Json schema, String client) {
    return CHECKING_CLIENTS.contains(client)
        && !isOpen(schema)
        && isOpen(schema.without("additionalProperties"))
        && !schema.get("properties").has(MEMBER);
  }

  private static boolean isOpen(Json schema) {
    return schema.fields().entrySet().stream()
        .allMatch(
            keyword ->
                OPEN_KEYWORDS.contains(keyword.getKey())
                    || keyword.getKey().startsWith("x-")
                    || (keyword.getKey().equals("additionalProperties")
                        && takesAnything(keyword.getValue())));
  }

  private static boolean takesAnything(Json schema) {
    return schema.isTrue() || (schema.isObject() && schema.fields().isEmpty());
  }
}
