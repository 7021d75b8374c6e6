package io.mcpvisor.spring;

import io.mcpvisor.McpPool;
import io.mcpvisor.ToolDefinition;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;

/** Provides the tools of all servers that have ever listed any. */
final class PoolToolCallbacks implements ToolCallbackProvider {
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
    return pool.listTools().stream()
        .map(tool -> new PoolToolCallback(pool, tool, nameOf(tool), observations))
        .toArray(ToolCallback[]::new);
  }

  /**
   * Returns the name that Spring AI's own client gives a tool, unless another tool has that or a
   * model would refuse it.
   */
  private String nameOf(ToolDefinition tool) {
    String plain = tool.name().replace('-', '_');
    boolean isUsable =
        plain.matches("\\w{1,64}")
            && !plain.contains("__")
            && owners
                .computeIfAbsent(plain, unused -> tool.functionName())
                .equals(tool.functionName());
    return isUsable ? plain : tool.functionName();
  }
}
