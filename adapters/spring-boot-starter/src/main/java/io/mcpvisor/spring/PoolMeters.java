package io.mcpvisor.spring;

import io.mcpvisor.McpListener;
import io.mcpvisor.McpPool;
import io.mcpvisor.ServerStatus;
import io.mcpvisor.StateEvent;
import io.mcpvisor.ToolResult;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Keeps a pool's meters: each server's state and restarts, and the calls by their outcome. */
final class PoolMeters implements McpListener {
  private final McpPool pool;
  private final MeterRegistry registry;
  private final Set<String> registered = ConcurrentHashMap.newKeySet();

  PoolMeters(McpPool pool, MeterRegistry registry) {
    this.pool = pool;
    this.registry = registry;
  }

  void start() {
    pool.addListener(this);
    pool.status().forEach(server -> register(server.name()));
  }

  @Override
  public void stateChanged(StateEvent event) {
    register(event.server());
  }

  @Override
  public void callEnded(
      String server,
      String tool,
      Duration duration,
      @Nullable ToolResult result,
      @Nullable Throwable failure) {
    registry
        .timer("mcpvisor.calls", "server", server, "outcome", Outcomes.of(result, failure))
        .record(duration);
  }

  private void register(String server) {
    if (!registered.add(server)) {
      return;
    }
    Gauge.builder(
            "mcpvisor.server.up",
            pool,
            unused -> read(server, status -> PoolHealth.isAtFault(pool, status) ? 0 : 1))
        .description("0 while the server is at fault, and otherwise 1")
        .tag("server", server)
        .register(registry);
    FunctionCounter.builder(
            "mcpvisor.server.restarts", pool, unused -> read(server, ServerStatus::restarts))
        .description("How often the server has been started again")
        .tag("server", server)
        .register(registry);
  }

  private double read(String server, ToIntFunction<ServerStatus> figure) {
    return pool.status().stream()
        .filter(status -> status.name().equals(server))
        .mapToDouble(figure::applyAsInt)
        .findAny()
        .orElse(Double.NaN);
  }
}
