package io.mcpvisor;

import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One tool, with all that a model's function calling needs. It is immutable. */
public final class ToolDefinition {
  private final String server;
  private final String functionName;
  private final Json tool;

  ToolDefinition(String server, String functionName, Json tool) {
    this.server = server;
    this.functionName = functionName;
    this.tool = tool;
  }

  /** {@return the name under which the session knows its server} */
  public String server() {
    return server;
  }

  /** {@return its name at the server, which {@link McpSession#callTool} takes} */
  public String name() {
    return tool.get("name").text();
  }

  /**
   * Returns a name that every model accepts and that no other tool of the session has: {@code
   * server__tool}, or a shortened form with a hash where that is too long or has other characters
   * than {@code A-Za-z0-9_-}.
   *
   * @return the name for function calling
   */
  public String functionName() {
    return functionName;
  }

  /** {@return its description; empty if it has none} */
  public String description() {
    return tool.get("description").text();
  }

  /** {@return the JSON Schema of its arguments, which is always that of an object} */
  public Map<String, @Nullable Object> inputSchema() {
    return JavaValues.map(tool.get("inputSchema"));
  }

  /** {@return {@link #inputSchema} as JSON} */
  public String inputSchemaJson() {
    return tool.get("inputSchema").toString();
  }

  /** {@return the whole definition as JSON, with its annotations and its output schema} */
  public String json() {
    return tool.toString();
  }

  /** Returns {@link #functionName}. */
  @Override
  public String toString() {
    return functionName;
  }
}
