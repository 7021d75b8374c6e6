package io.mcpvisor.spring;

import io.mcpvisor.McpPool;
import io.mcpvisor.ServerState;
import io.mcpvisor.ServerStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The health of a pool, in the terms that Boot 3 and Boot 4 share. */
record PoolHealth(String status, Map<String, Object> details) {
  /** A server that is still starting after this long leaves the model without its tools. */
  private static final Duration LONG_START = Duration.ofSeconds(5);

  static PoolHealth of(McpPool pool) {
    boolean isDown = false;
    Map<String, Object> details = new LinkedHashMap<>();
    for (ServerStatus server : pool.status()) {
      boolean isFault = isAtFault(pool, server);
      isDown |= isFault && !server.isOptional();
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

  static boolean isAtFault(McpPool pool, ServerStatus server) {
    return server.state().isFault()
        || (server.state() == ServerState.STARTING
            && server.since().plus(LONG_START).isBefore(Instant.now()))
        || lacksItsTools(pool, server);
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
