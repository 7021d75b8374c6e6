package io.mcpvisor.spring;

import io.mcpvisor.McpPool;
import io.mcpvisor.ServerState;
import io.mcpvisor.ServerStatus;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The health of a pool, in the terms that Boot 3 and Boot 4 share. */
record PoolHealth(String status, Map<String, Object> details) {
  static PoolHealth of(McpPool pool, PoolProperties properties) {
    boolean isDown = false;
    Map<String, Object> details = new LinkedHashMap<>();
    for (ServerStatus server : pool.status()) {
      boolean isFault = server.state().isFault() || lacksItsTools(pool, server);
      isDown |= isFault && !properties.isOptional(server.name());
      Map<String, Object> own = new LinkedHashMap<>(Map.of("state", server.state().toString()));
      own.put("restarts", server.restarts());
      // The lines after the first are the server's stderr, which belongs in the log.
      server
          .lastFailure()
          .filter(cause -> isFault)
          .flatMap(cause -> cause.lines().findFirst())
          .ifPresent(cause -> own.put("cause", cause));
      details.put(server.name(), own);
    }
    return new PoolHealth(isDown ? "DOWN" : "UP", details);
  }

  private static boolean lacksItsTools(McpPool pool, ServerStatus server) {
    return server.state() == ServerState.READY
        && server.lastFailure().isPresent()
        && pool.listToolsAsync(server.name())
            .handle((tools, failure) -> failure != null)
            .completeOnTimeout(true, 2, TimeUnit.SECONDS)
            .join();
  }
}
