package io.mcpvisor.spring;

import io.mcpvisor.McpPool;
import io.mcpvisor.ToolDefinition;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;

/** Provides the tools of all servers that have ever listed any. */
final class PoolToolCallbacks implements ToolCallbackProvider {
  /**
   * Spring AI gives a name that two tools have to either, so a prompt that uses it might mean
   * either.
   */
  private static final String NOBODY = "";

  private final McpPool pool;
  private final Supplier<ObservationRegistry> observations;

  /**
   * The function that has each plain name. A name stays with its tool, so that a chat's history
   * never comes to mean another.
   */
  private final Map<String, String> owners = new ConcurrentHashMap<>();

  PoolToolCallbacks(McpPool pool, Supplier<ObservationRegistry> observations) {
    this.pool = pool;
    this.observations = observations;
  }

  @Override
  public ToolCallback[] getToolCallbacks() {
    List<ToolDefinition> tools = pool.listTools();
    tools.stream()
        .collect(Collectors.groupingBy(PoolToolCallbacks::plainName))
        .forEach(
            (name, same) ->
                owners.putIfAbsent(name, same.size() == 1 ? same.get(0).functionName() : NOBODY));
    return tools.stream()
        .map(
            tool ->
                new PoolToolCallback(
                    pool, tool, PoolToolCallback.define(tool, nameOf(tool)), observations))
        .toArray(ToolCallback[]::new);
  }

  /**
   * Returns the name that Spring AI's own client gives a tool, unless another tool has that or a
   * model would refuse it.
   */
  private String nameOf(ToolDefinition tool) {
    String plain = plainName(tool);
    boolean isUsable =
        plain.matches("\\w{1,64}")
            && !plain.contains("__")
            && tool.functionName().equals(owners.get(plain));
    return isUsable ? plain : tool.functionName();
  }

  private static String plainName(ToolDefinition tool) {
    return tool.name().replace('-', '_');
  }
}
