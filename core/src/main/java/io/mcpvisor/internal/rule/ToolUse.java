package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;

/**
 * All that a rule may ask about a call.
 *
 * @param tool the server's own name for the tool
 * @param definition the tool as its server lists it; missing if that is not known
 * @param token the name of the client's token, or "" if it has none
 * @param client the name that the client gives itself
 */
public record ToolUse(
    String server, String tool, Json definition, String token, String client, Json arguments) {
  public ToolUse withArguments(Json others) {
    return new ToolUse(server, tool, definition, token, client, others);
  }
}
