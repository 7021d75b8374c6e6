package io.mcpvisor.langchain4j;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import io.mcpvisor.McpSession;
import io.mcpvisor.ToolDefinition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Provides the tools of a session's servers, each under its {@link ToolDefinition#functionName}.
 * The model learns of a failure or a restart from the tool's result.
 *
 * <pre>{@code
 * AiServices.builder(Assistant.class).chatModel(model).toolProvider(PoolToolProvider.of(pool)).build();
 * }</pre>
 */
public final class PoolToolProvider implements ToolProvider {
  private final Function<ToolProviderRequest, McpSession> sessions;
  private final Predicate<ToolDefinition> filter;
  private final Function<ToolDefinition, String> names;

  private PoolToolProvider(
      Function<ToolProviderRequest, McpSession> sessions,
      Predicate<ToolDefinition> filter,
      Function<ToolDefinition, String> names) {
    this.sessions = sessions;
    this.filter = filter;
    this.names = names;
  }

  /**
   * Provides one session's tools to every conversation.
   *
   * @param session a session, or the pool
   * @return the provider
   */
  public static PoolToolProvider of(McpSession session) {
    return new PoolToolProvider(request -> session, tool -> true, ToolDefinition::functionName);
  }

  /**
   * Provides each conversation with the tools of its own session.
   *
   * @param sessions finds the session for a chat memory's id
   * @return the provider
   */
  public static PoolToolProvider perConversation(Function<Object, McpSession> sessions) {
    return new PoolToolProvider(
        request -> sessions.apply(request.chatMemoryId()),
        tool -> true,
        ToolDefinition::functionName);
  }

  /**
   * Provides only some tools.
   *
   * @param filter must pass, as must each earlier one
   * @return the changed provider
   */
  public PoolToolProvider withFilter(Predicate<ToolDefinition> filter) {
    return new PoolToolProvider(sessions, this.filter.and(filter), names);
  }

  /**
   * Sets the names that the model sees. Tools that would get the same name, or another's function
   * name, keep their {@link ToolDefinition#functionName}.
   *
   * @param mapper such as {@code ToolDefinition::name}
   * @return the changed provider
   */
  public PoolToolProvider withNameMapper(Function<ToolDefinition, String> mapper) {
    return new PoolToolProvider(sessions, filter, requireNonNull(mapper));
  }

  /** Returns the tools of {@link McpSession#listTools()}, each with its annotations as metadata. */
  @Override
  public ToolProviderResult provideTools(ToolProviderRequest request) {
    McpSession session = sessions.apply(request);
    ToolProviderResult.Builder tools = ToolProviderResult.builder();
    List<ToolDefinition> listed = session.listTools().stream().filter(filter).toList();
    Set<String> functionNames = new HashSet<>();
    listed.forEach(tool -> functionNames.add(tool.functionName()));
    listed.stream()
        .collect(groupingBy(names, LinkedHashMap::new, toList()))
        .forEach(
            (name, alike) -> {
              for (ToolDefinition tool : alike) {
                tools.add(
                    specify(
                        tool,
                        alike.size() == 1 && !functionNames.contains(name)
                            ? name
                            : tool.functionName()),
                    new PoolToolExecutor(session, tool, request.chatMemoryId()));
              }
            });
    return tools.build();
  }

  private static ToolSpecification specify(ToolDefinition tool, String name) {
    Map<String, @Nullable Object> annotations = new HashMap<>(tool.annotations());
    annotations.values().removeIf(Objects::isNull);
    return ToolSpecification.builder()
        .name(name)
        .description(tool.description())
        .parameters(Schemas.parameters(tool.inputSchema()))
        .metadata(annotations)
        .build();
  }
}
