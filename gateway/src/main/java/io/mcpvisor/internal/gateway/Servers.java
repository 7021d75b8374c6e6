package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.text.Spelling;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The configured servers, in the order of the config. */
record Servers(Map<String, Mount> byName) {
  List<Mount> all() {
    return List.copyOf(byName.values());
  }

  /** Null if there is no such server; the exchange has then been refused. */
  @Nullable Mount named(String name, Exchange exchange) {
    Mount server = byName.get(name);
    if (server == null) {
      exchange.refuse(404, Spelling.noSuchServer(name, byName.keySet()));
    }
    return server;
  }
}
