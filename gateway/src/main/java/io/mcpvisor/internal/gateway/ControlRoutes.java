package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.access.Grant;
import io.mcpvisor.internal.access.Owner;
import io.mcpvisor.internal.access.Routes;
import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.home.LogFiles;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.incident.Histories;
import io.mcpvisor.internal.incident.Incident;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.scope.Mounts;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Daemons;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** What the command line and the dashboard ask of a running gateway, with the owner's token. */
final class ControlRoutes implements Routes {
  private static final int LOG_LINES = 200;

  /** What these routes need of the gateway itself. */
  interface Subject {
    Json describe();

    Path log();

    void requestStop();
  }

  private final Mounts servers;
  private final Histories histories;
  private final Owner owner;
  private final Subject gateway;
  private final Executor loop;

  ControlRoutes(Mounts servers, Histories histories, Owner owner, Subject gateway, Executor loop) {
    this.servers = servers;
    this.histories = histories;
    this.owner = owner;
    this.gateway = gateway;
    this.loop = loop;
  }

  @Override
  public boolean serve(Exchange exchange, String path, Grant grant) {
    if (!path.startsWith("/control/")) {
      return false;
    } else if (grant != Grant.Blanket.OWNER) {
      exchange.setHeader("www-authenticate", "Bearer");
      exchange.refuse(
          401,
          "The control API needs the token from gateway.json in the gateway's home. The mcpvisor command reads it by itself.");
      return true;
    }
    exchange.setHeader("cache-control", "no-store");
    switch (path) {
      case "/control/status" -> on("GET", exchange, this::status);
      case "/control/incidents" -> on("GET", exchange, this::incidents);
      case "/control/log" -> on("GET", exchange, this::log);
      case "/control/restart" -> on("POST", exchange, this::restart);
      case "/control/ticket" -> on("POST", exchange, this::ticket);
      case "/control/stop" -> on("POST", exchange, this::stop);
      default -> {
        return false;
      }
    }
    return true;
  }

  private static void on(String method, Exchange exchange, Consumer<Exchange> handler) {
    if (exchange.allow(method)) {
      handler.accept(exchange);
    }
  }

  private void status(Exchange exchange) {
    List<Json> all =
        servers.all().stream().map(server -> Reports.forOwner(server, server.status())).toList();
    exchange.respond(200, Json.object("gateway", gateway.describe()).with("servers", all));
  }

  private void incidents(Exchange exchange) {
    Mount server = Views.queried(servers, exchange, Grant.Blanket.OWNER);
    if (server != null) {
      List<Incident> incidents = histories.of(server.name()).incidents();
      exchange.respond(
          200, Json.object("incidents", incidents.stream().map(Incident::toJson).toList()));
    }
  }

  private void log(Exchange exchange) {
    String server = exchange.query("server");
    Daemons.start(
        "log reader",
        () -> {
          try {
            List<String> lines =
                LogFiles.recent(
                    gateway.log(), line -> server == null || Log.isAbout(line, server), LOG_LINES);
            loop.execute(() -> exchange.respond(200, Json.object("lines", lines)));
          } catch (IOException e) {
            loop.execute(
                () -> exchange.refuse(500, "Cannot read the log: " + Text.reason(e) + "."));
          }
        });
  }

  private void restart(Exchange exchange) {
    Mount server = Views.queried(servers, exchange, Grant.Blanket.OWNER);
    if (server != null) {
      server
          .restart()
          .thenAcceptAsync(status -> exchange.respond(200, Reports.forOwner(server, status)), loop);
    }
  }

  private void ticket(Exchange exchange) {
    exchange.respond(200, Json.object("ticket", owner.newTicket()));
  }

  private void stop(Exchange exchange) {
    exchange.respond(200, Json.EMPTY_OBJECT);
    gateway.requestStop();
  }
}
