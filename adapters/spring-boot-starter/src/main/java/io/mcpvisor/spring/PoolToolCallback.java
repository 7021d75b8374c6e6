package io.mcpvisor.spring;

import io.mcpvisor.CallOptions;
import io.mcpvisor.ContentBlock;
import io.mcpvisor.McpPool;
import io.mcpvisor.ToolDefinition;
import io.mcpvisor.ToolResult;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.DefaultToolDefinition;
import org.springframework.ai.tool.execution.DefaultToolCallResultConverter;
import org.springframework.ai.tool.execution.ToolExecutionException;
import org.springframework.boot.json.JsonParserFactory;

/**
 * Calls one tool. It answers as Spring AI's own callback does: with the content as JSON, or with an
 * exception whose text the model gets.
 */
record PoolToolCallback(
    McpPool pool,
    ToolDefinition tool,
    DefaultToolDefinition definition,
    Supplier<ObservationRegistry> observations)
    implements ToolCallback {
  /** The key under which Spring AI's chat memory knows a conversation. */
  private static final String CONVERSATION = "chat_memory_conversation_id";

  /**
   * Spring AI itself puts these into a tool context: an MCP server's exchange, and the whole chat.
   */
  private static final Set<String> WITHHELD = Set.of("exchange", "TOOL_CALL_HISTORY");

  @Override
  public DefaultToolDefinition getToolDefinition() {
    return definition;
  }

  /** Describes a tool to the model, under this name. */
  static DefaultToolDefinition define(ToolDefinition tool, String name) {
    // OpenAI refuses the schema of an object that has no properties.
    String schema =
        tool.inputSchema().containsKey("properties")
            ? tool.inputSchemaJson()
            : tool.inputSchemaJson().replaceFirst("\\{", "{\"properties\":{},");
    return new DefaultToolDefinition(
        name, tool.description().isBlank() ? name : tool.description(), schema);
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

  private static String textBlock(String text) {
    return "{\"type\":\"text\"," + write(Map.of("text", text)).substring(1);
  }

  /** Spring AI's own client sends the tool context as {@code _meta}. */
  private static CallOptions optionsOf(Map<String, Object> context) {
    Map<String, Object> meta = new LinkedHashMap<>(context);
    meta.keySet().removeAll(WITHHELD);
    meta.values().removeIf(Objects::isNull);
    CallOptions options =
        meta.isEmpty()
            ? CallOptions.defaults()
            : CallOptions.defaults()
                .withMeta(JsonParserFactory.getJsonParser().parseMap(write(meta)));
    Object conversation = context.get(CONVERSATION);
    return conversation == null ? options : options.withConversation(conversation);
  }

  /**
   * Boot 3 and Boot 4 have different Jacksons, and Spring AI's converter uses the one that is
   * there.
   */
  private static String write(Map<String, ?> members) {
    return new DefaultToolCallResultConverter().convert(members, null);
  }
}
