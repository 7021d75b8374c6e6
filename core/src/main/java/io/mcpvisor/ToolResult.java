package io.mcpvisor;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a tool returned. It is immutable. */
public final class ToolResult {
  private final String server;
  private final Json result;
  private final boolean stateLost;

  ToolResult(String server, Json result, boolean stateLost) {
    this.server = server;
    this.result = result;
    this.stateLost = stateLost;
  }

  /**
   * Returns the result for a model to read: its text, joined by line feeds, with a short
   * placeholder for each image, sound and link. With no text at all, the structured content stands
   * in as JSON.
   *
   * @return the text; empty if the result is
   */
  public String text() {
    return Content.toText(result);
  }

  /** {@return the blocks of content, as the protocol writes them} */
  public List<Map<String, @Nullable Object>> content() {
    return JavaValues.maps(Content.blocksOf(result));
  }

  /** {@return the blocks of content, each with its type} */
  public List<ContentBlock> blocks() {
    return Content.blocksOf(result).stream().map(block -> new ContentBlock(block, "")).toList();
  }

  /** {@return the structured content, which is a map for nearly all servers} */
  public Optional<Object> structuredContent() {
    return Optional.ofNullable(JavaValues.of(result.get("structuredContent")));
  }

  /** {@return the whole result, as the server wrote it} */
  public String json() {
    return result.toString();
  }

  /** {@return whether the tool reports an error of its own, which {@link #text} then describes} */
  public boolean isError() {
    return result.get("isError").isTrue();
  }

  /**
   * Returns whether the server has restarted since this session last used it, and so has lost its
   * open pages and transactions. It is true once for each new process.
   *
   * @return whether to tell the model
   */
  public boolean stateLost() {
    return stateLost;
  }

  /**
   * Returns the text with which the gateway tells a model of {@link #stateLost}.
   *
   * @param server the server's name
   * @return a sentence to add to the result's text
   */
  public static String restartNotice(String server) {
    return Outcome.Answered.restartNotice(server);
  }

  /**
   * Turns a tool's own error into an exception.
   *
   * @return this result
   * @throws McpException.ToolError if {@link #isError}
   */
  public ToolResult orThrow() {
    if (isError()) {
      throw new McpException.ToolError(server, text());
    }
    return this;
  }

  /** {@return {@link #text}, for libraries that write beans as JSON} */
  public String getText() {
    return text();
  }

  /** {@return {@link #content}, for libraries that write beans as JSON} */
  public List<Map<String, @Nullable Object>> getContent() {
    return content();
  }

  /** {@return {@link #structuredContent}, for libraries that write beans as JSON} */
  public @Nullable Object getStructuredContent() {
    return structuredContent().orElse(null);
  }

  /** {@return {@link #stateLost}, for libraries that write beans as JSON} */
  public boolean isStateLost() {
    return stateLost;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ToolResult that
        && Objects.equals(server, that.server)
        && Objects.equals(result, that.result)
        && stateLost == that.stateLost;
  }

  @Override
  public int hashCode() {
    return Objects.hash(server, result, stateLost);
  }

  /** Returns {@link #text}. */
  @Override
  public String toString() {
    return text();
  }
}
