package io.mcpvisor.spring;

import io.mcpvisor.CallOptions;
import io.mcpvisor.ContentBlock;
import io.mcpvisor.McpPool;
import io.mcpvisor.ToolDefinition;
import io.mcpvisor.ToolResult;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.DefaultToolDefinition;
import org.springframework.ai.tool.execution.ToolExecutionException;

/**
 * Calls one tool. It answers as Spring AI's own callback does: with the content as JSON, or with an
 * exception whose text the model gets.
 */
record PoolToolCallback(
    McpPool pool, ToolDefinition tool, String name, Supplier<ObservationRegistry> observations)
    implements ToolCallback {
  /** The key under which Spring AI's chat memory knows a conversation. */
  private static final String CONVERSATION = "chat_memory_conversation_id";

  @Override
  public org.springframework.ai.tool.definition.ToolDefinition getToolDefinition() {
    return new DefaultToolDefinition(
        name, tool.description().isBlank() ? name : tool.description(), tool.inputSchemaJson());
  }

  @Override
  public String call(String arguments) {
    return call(arguments, null);
  }

  @Override
  public String call(String arguments, @Nullable ToolContext context) {
    Observation observation =
        Observation.createNotStarted("mcpvisor.tool.call", observations.get())
            .contextualName("tools/call " + tool.name())
            .lowCardinalityKeyValue("server", tool.server())
            .lowCardinalityKeyValue("tool", tool.name())
            .start();
    ToolResult result = null;
    RuntimeException failure = null;
    try (Observation.Scope scope = observation.openScope()) {
      result =
          pool.callTool(
              tool.server(),
              tool.name(),
              arguments,
              optionsOf(context == null ? Map.of() : context.getContext()));
      return toJson(result);
    } catch (RuntimeException e) {
      failure = e;
      observation.error(e);
      throw e instanceof CancellationException
          ? e
          : new ToolExecutionException(getToolDefinition(), e);
    } finally {
      observation.lowCardinalityKeyValue("outcome", Outcomes.of(result, failure)).stop();
    }
  }

  private String toJson(ToolResult result) {
    String notice = result.stateLost() ? ToolResult.restartNotice(tool.server()) : "";
    if (result.isError()) {
      throw new IllegalStateException((result.text() + "\n" + notice).strip());
    }
    List<String> blocks =
        new ArrayList<>(result.blocks().stream().map(ContentBlock::json).toList());
    if (blocks.isEmpty() && !result.text().isEmpty()) {
      blocks.add(textBlock(result.text()));
    }
    if (!notice.isEmpty()) {
      blocks.add(textBlock(notice));
    }
    return "[" + String.join(",", blocks) + "]";
  }

  /** Boot 3 and Boot 4 have different Jacksons, so this uses neither. */
  private static String textBlock(String text) {
    return text.chars()
        .mapToObj(
            c ->
                c < ' ' || c == '"' || c == '\\'
                    ? String.format("\\u%04x", c)
                    : String.valueOf((char) c))
        .collect(Collectors.joining("", "{\"type\":\"text\",\"text\":\"", "\"}"));
  }

  /**
   * Spring AI's own client sends the tool context as {@code _meta}. This sends the values that are
   * JSON as they are.
   */
  private static CallOptions optionsOf(Map<String, Object> context) {
    Map<String, Object> meta = new LinkedHashMap<>(context);
    meta.values().removeIf(value -> !isJson(value));
    CallOptions options = CallOptions.defaults().withMeta(meta);
    Object conversation = context.get(CONVERSATION);
    return conversation == null ? options : options.withConversation(conversation);
  }

  private static boolean isJson(@Nullable Object value) {
    return value instanceof CharSequence
        || value instanceof Number
        || value instanceof Boolean
        || (value instanceof Collection<?> items
            && items.stream().allMatch(PoolToolCallback::isJson))
        || (value instanceof Map<?, ?> members && isJson(members.values()));
  }
}
