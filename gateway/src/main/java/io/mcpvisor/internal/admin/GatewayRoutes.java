package io.mcpvisor.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.auth.AdminCredentials;
import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.incident.Incident;
import io.mcpvisor.internal.incident.IncidentStore;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.storage.DiskExecutor;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.storage.LogFiles;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BinaryOperator;

/** The control routes that show, restart and stop the gateway and its servers. */
public record GatewayRoutes(
    ServerQuery servers,
    IncidentStore incidentStore,
    AdminCredentials admin,
    GatewayControl gateway,
    ActionLog actions,
    DiskExecutor disk,
    Executor loop) {
  private static final int LOG_LINES = 200;

  /** What these routes need from the gateway. */
  public interface GatewayControl {
    Json describe();

    Path log();

    void requestStop();

    /** Completes with the reason against a restart, or empty once the restart has begun. */
    CompletableFuture<Optional<String>> requestRestart();
  }

  public List<ControlRoute> routes() {
    return List.of(
        ControlRoute.view("status", this::status),
        ControlRoute.view("incidents", this::incidents),
        ControlRoute.view("log", this::log),
        new ControlRoute("POST", "restart", Grant::seesAll, this::restart),
        new ControlRoute(
            "POST",
            "restart-gateway",
            Grant::isOwner,
            (exchange, grant) -> restartGateway(exchange)),
        new ControlRoute("POST", "ticket", Grant::isOwner, this::ticket),
        new ControlRoute("POST", "stop", Grant::isOwner, (exchange, grant) -> stop(exchange)));
  }

  private void status(Exchange exchange) {
    List<Json> all =
        servers.visibleTo(Grant.BuiltInGrant.OWNER).stream()
            .map(server -> StatusJson.forOwner(server, server.status()))
            .toList();
    exchange.respond(200, Json.object("gateway", gateway.describe()).with("servers", all));
  }

  private void incidents(Exchange exchange) {
    List<MonitoredServer> named = servers.namedBy(exchange, Grant.BuiltInGrant.OWNER);
    if (!named.isEmpty()) {
      List<Incident> incidents = incidentStore.of(named.get(0).name()).incidents();
      exchange.respond(
          200, Json.object("incidents", incidents.stream().map(Incident::toJson).toList()));
    }
  }

  /**
   * Responds with the last lines. {@code ?from=} is a time as the log writes it, before which
   * nothing is read.
   */
  private void log(Exchange exchange) {
    String server = exchange.query("server");
    String from = requireNonNullElse(exchange.query("from"), "");
    disk.submit(
        () -> {
          Deque<String> lines = new ArrayDeque<>();
          LogFiles.readBackwards(
              gateway.log(),
              line -> {
                boolean isRecent = line.compareTo(from) >= 0;
                if (isRecent && (server == null || Log.isAbout(line, server))) {
                  lines.addFirst(line);
                }
                return isRecent && lines.size() <= LOG_LINES;
              });
          return Json.object("more", lines.size() > LOG_LINES)
              .with("lines", lines.stream().skip(Math.max(0, lines.size() - LOG_LINES)).toList());
        },
        body -> exchange.respond(200, body),
        reason -> exchange.refuse(500, "Cannot read the log: " + reason + "."));
  }

  /** Restarts every server with the given name, and responds with the worst result. */
  private void restart(Exchange exchange, Grant grant) {
    record Restarted(MonitoredServer server, Status status) {}
    Set<Object> processes = new HashSet<>();
    BinaryOperator<Restarted> worse =
        BinaryOperator.maxBy(Comparator.comparing(Restarted::status, MonitoredServer.URGENCY));
    List<MonitoredServer> named = servers.namedBy(exchange, grant);
    if (!named.isEmpty() && !grant.isOwner()) {
      actions.record(grant, named.get(0).name(), "restart", "asked for a restart");
    }
    named.stream()
        .filter(server -> processes.add(server.processKey()))
        .map(server -> server.restart().thenApply(status -> new Restarted(server, status)))
        .reduce((one, other) -> one.thenCombine(other, worse))
        .ifPresent(
            all ->
                all.thenAcceptAsync(
                    worst -> exchange.respond(200, StatusJson.forOwner(worst.server, worst.status)),
                    loop));
  }

  private void restartGateway(Exchange exchange) {
    gateway
        .requestRestart()
        .thenAcceptAsync(
            refusal ->
                refusal.ifPresentOrElse(
                    why -> exchange.refuse(409, "The gateway was not restarted. " + why),
                    () -> exchange.respond(200, Json.EMPTY_OBJECT)),
            loop);
  }

  private void ticket(Exchange exchange, Grant grant) {
    exchange.respond(200, Json.object("ticket", admin.newCode(grant)));
  }

  private void stop(Exchange exchange) {
    exchange.respond(200, Json.EMPTY_OBJECT);
    gateway.requestStop();
  }
}
