package io.mcpvisor.internal.gateway;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.http.Routes;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.scope.Mounts;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.supervision.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The {@code /health} family. Anyone on the machine may ask, so it shows states and no causes. */
final class HealthRoutes implements Routes {
  private static final String ONE_SERVER = "/health/mcp/";

  private final Mounts servers;

  HealthRoutes(Mounts servers) {
    this.servers = servers;
  }

  @Override
  public boolean serve(Exchange exchange, String path) {
    boolean isOurs =
        Set.of("/health", "/health/live", "/health/ready", "/health/mcp").contains(path)
            || path.startsWith(ONE_SERVER);
    if (!isOurs || !exchange.allow("GET", "HEAD")) {
      return isOurs;
    }
    exchange.setHeader("cache-control", "no-store");
    if (path.equals("/health/live")) {
      exchange.respond(200, Json.object("status", "alive"));
    } else if (path.startsWith(ONE_SERVER)) {
      Mount server = Views.named(servers, path.substring(ONE_SERVER.length()), exchange);
      if (server != null) {
        Status status = server.status();
        exchange.respond(isWell(status) ? 200 : 503, Reports.forAnyone(status));
      }
    } else {
      overview(exchange, path.equals("/health/ready"));
    }
    return true;
  }

  private void overview(Exchange exchange, boolean asVerdict) {
    List<Json> all = new ArrayList<>();
    List<Json> holdingUp = new ArrayList<>();
    for (Mount server : servers.all()) {
      Status status = server.status();
      all.add(Reports.forAnyone(status));
      if (!isWell(status) && !server.settings().get(Setting.OPTIONAL)) {
        holdingUp.add(Reports.forAnyone(status));
      }
    }
    Json verdict = Json.object("status", holdingUp.isEmpty() ? "ready" : "not-ready");
    if (asVerdict) {
      exchange.respond(holdingUp.isEmpty() ? 200 : 503, verdict.with("waitingFor", holdingUp));
    } else {
      exchange.respond(200, verdict.with("servers", all));
    }
  }

  private static boolean isWell(Status status) {
    return status.state() != ServerState.STARTING && !status.state().isFault();
  }
}
