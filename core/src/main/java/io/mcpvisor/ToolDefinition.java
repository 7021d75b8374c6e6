package io.mcpvisor;

import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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

  /** {@return the JSON Schema of its structured content, if it has one} */
  public Optional<Map<String, @Nullable Object>> outputSchema() {
    return Optional.of(tool.get("outputSchema")).filter(Json::isObject).map(JavaValues::map);
  }

  /** {@return what the server says of it, such as {@code readOnlyHint}; empty if nothing} */
  public Map<String, @Nullable Object> annotations() {
    return JavaValues.map(tool.get("annotations"));
  }

  /** {@return the whole definition as JSON, with its annotations and its output schema} */
  public String json() {
    return tool.toString();
  }

  /** {@return {@link #server}, for libraries that write beans as JSON} */
  public String getServer() {
    return server;
  }

  /** {@return {@link #name}, for libraries that write beans as JSON} */
  public String getName() {
    return name();
  }

  /** {@return {@link #description}, for libraries that write beans as JSON} */
  public String getDescription() {
    return description();
  }

  /** {@return {@link #inputSchema}, for libraries that write beans as JSON} */
  public Map<String, @Nullable Object> getInputSchema() {
    return inputSchema();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ToolDefinition that
        && Objects.equals(server, that.server)
        && Objects.equals(functionName, that.functionName)
        && Objects.equals(tool, that.tool);
  }

  @Override
  public int hashCode() {
    return Objects.hash(server, functionName, tool);
  }

  /** Returns {@link #functionName}. */
  @Override
  public String toString() {
    return functionName;
  }
}
