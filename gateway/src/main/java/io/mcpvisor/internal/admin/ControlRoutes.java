package io.mcpvisor.internal.admin;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.endpoint.RouteHandler;
import io.mcpvisor.internal.http.Exchange;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Serves {@code /control/}, which commands and the dashboard call. */
public final class ControlRoutes implements RouteHandler {
  private static final String PREFIX = "/control/";

  private final Map<String, ControlRoute> byPath;

  public ControlRoutes(List<List<ControlRoute>> routes) {
    this.byPath =
        routes.stream()
            .flatMap(List::stream)
            .collect(Collectors.toMap(route -> PREFIX + route.name(), route -> route));
  }

  @Override
  public boolean serve(Exchange exchange, String path, Grant grant) {
    if (!path.startsWith(PREFIX)) {
      return false;
    } else if (!grant.seesAll()) {
      exchange.setHeader("www-authenticate", "Bearer");
      exchange.refuse(
          401,
          "The control API needs the token from gateway.json in the gateway's home. The mcpvisor command reads it by itself.");
      return true;
    }
    exchange.setHeader("cache-control", "no-store");
    ControlRoute route = byPath.get(path);
    if (route != null && !route.admits().test(grant)) {
      exchange.refuse(
          403,
          "This credential may not do that. Use the mcpvisor command, or open the dashboard with: mcpvisor open");
    } else if (route != null && exchange.allow(route.method())) {
      route.handler().accept(exchange, grant);
    }
    return route != null;
  }
}
