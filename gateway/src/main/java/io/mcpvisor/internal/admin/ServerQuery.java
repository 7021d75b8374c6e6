package io.mcpvisor.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.registry.ClientOrigin;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.registry.ServerDirectory;
import io.mcpvisor.internal.text.DidYouMean;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the servers that a request to the control API or the dashboard is about. */
public record ServerQuery(ServerDirectory servers) {
  /** Returns the servers that a grant may see. Only the owner sees attached servers. */
  List<MonitoredServer> visibleTo(Grant grant) {
    return grant.seesAll() ? servers.all() : List.copyOf(grant.among(servers.configured()));
  }

  /**
   * Returns the servers that {@code ?server=} names. {@code &id=} selects one attached server, or
   * the configured server if it is 0. If there is none, responds with 404 and returns an empty
   * list.
   */
  List<MonitoredServer> namedBy(Exchange exchange, Grant grant) {
    String name = requireNonNullElse(exchange.query("server"), "");
    String id = exchange.query("id");
    List<MonitoredServer> visible = visibleTo(grant);
    List<MonitoredServer> named =
        visible.stream()
            .filter(server -> server.name().equals(name) && (id == null || id.equals(idOf(server))))
            .toList();
    if (named.isEmpty()) {
      exchange.refuse(
          404,
          DidYouMean.noSuchServer(
              name, visible.stream().map(MonitoredServer::name).distinct().toList()));
    }
    return named;
  }

  /**
   * Returns the configured server that {@code ?server=} names. If there is none, responds with 404
   * and returns null.
   */
  @Nullable ConfiguredServer configuredBy(Exchange exchange) {
    String name = requireNonNullElse(exchange.query("server"), "");
    ConfiguredServer server = servers.configured().get(name);
    if (server == null) {
      exchange.refuse(404, DidYouMean.noSuchServer(name, servers.configured().names()));
    }
    return server;
  }

  private static String idOf(MonitoredServer server) {
    ClientOrigin origin = server.origin();
    return Long.toString(origin == null ? 0 : origin.id());
  }
}
