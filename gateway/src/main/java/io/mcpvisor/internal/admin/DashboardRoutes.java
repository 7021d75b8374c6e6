package io.mcpvisor.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.auth.AdminCredentials;
import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.endpoint.RouteHandler;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.incident.Incident;
import io.mcpvisor.internal.incident.IncidentHistory;
import io.mcpvisor.internal.incident.IncidentStore;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.storage.DiskExecutor;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Serves the dashboard's files, and the data that it shows without the owner's token. */
public final class DashboardRoutes implements RouteHandler {
  private static final Duration HISTORY_SHOWN = Duration.ofHours(24);

  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  /** With this policy, markup that is injected into the page can neither run nor load anything. */
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

  private final ServerQuery servers;
  private final IncidentStore incidents;
  private final AdminCredentials admin;
  private final DiskExecutor disk;
  private final Clock clock;
  private final Supplier<Rules> rules;
  private final BooleanSupplier configIsBroken;

  public DashboardRoutes(
      ServerQuery servers,
      IncidentStore incidents,
      AdminCredentials admin,
      Supplier<Rules> rules,
      BooleanSupplier configIsBroken,
      DiskExecutor disk,
      Clock clock) {
    this.rules = rules;
    this.configIsBroken = configIsBroken;
    this.servers = servers;
    this.incidents = incidents;
    this.admin = admin;
    this.disk = disk;
    this.clock = clock;
  }

  @Override
  public boolean serve(Exchange exchange, String path, Grant grant) {
    if (!path.equals("/") && !path.startsWith("/dashboard/")) {
      return false;
    } else if (!exchange.allow(path.equals("/dashboard/token") ? "POST" : "GET")) {
      return true;
    }
    exchange.setHeader("cache-control", "no-store");
    exchange.setHeader("content-security-policy", CONTENT_SECURITY_POLICY);
    exchange.setHeader("x-content-type-options", "nosniff");
    switch (path) {
      case "/dashboard/servers" -> overview(exchange, grant);
      case "/dashboard/tools" -> tools(exchange, grant);
      case "/dashboard/token" -> redeem(exchange);
      default -> {
        return serveFile(
            exchange, path.equals("/") ? "index.html" : path.substring("/dashboard/".length()));
      }
    }
    return true;
  }

  private void overview(Exchange exchange, Grant grant) {
    Instant now = clock.now();
    Instant start = now.minus(HISTORY_SHOWN);
    List<Json> all = new ArrayList<>();
    for (MonitoredServer server : servers.visibleTo(grant)) {
      IncidentHistory history = incidents.of(server.name());
      Status status = server.status();
      all.add(
          StatusJson.outline(server, status)
              .with("fault", status.state().isFault())
              .with("toolsKnown", server.catalog().knows(ListKind.TOOLS))
              .with(
                  "watched",
                  history.watched(now).stream()
                      .filter(span -> span.to().isAfter(start))
                      .map(IncidentHistory.Span::toJson)
                      .toList())
              .with(
                  "incidents",
                  history.incidents().stream()
                      .filter(
                          incident -> requireNonNullElse(incident.endedAt(), now).isAfter(start))
                      .map(Incident::times)
                      .toList()));
    }
    exchange.respond(
        200,
        Json.object("now", now)
            .with("servers", all)
            .with("configIsBroken", configIsBroken.getAsBoolean())
            .with("seesAll", grant.seesAll())
            .with("mayDecide", grant.mayDecide()));
  }

  private void tools(Exchange exchange, Grant grant) {
    List<MonitoredServer> named = servers.namedBy(exchange, grant);
    if (!named.isEmpty()) {
      exchange.respond(
          200,
          Json.object(
              "tools", ToolsJson.of(named.get(0), grant, rules.get(), exchange.query("tool"))));
    }
  }

  private void redeem(Exchange exchange) {
    String token = admin.redeem(requireNonNullElse(exchange.header("mcpvisor-ticket"), ""));
    if (token == null) {
      exchange.refuse(
          403, "This link has been used, or is too old. For a new one, run: mcpvisor open");
    } else {
      exchange.respond(200, Json.object("token", token));
    }
  }

  /** Responds with one of the dashboard's files. Returns false if no file can have this name. */
  private boolean serveFile(Exchange exchange, String name) {
    String type = TYPES.get(name.substring(name.lastIndexOf('.') + 1));
    if (type == null || !name.matches("[a-z]+\\.[a-z]+")) {
      return false;
    }
    disk.submit(
        () -> readResource(name),
        content ->
            content.ifPresentOrElse(
                bytes -> exchange.respond(200, type + "; charset=utf-8", bytes),
                () -> exchange.refuse(404, "The dashboard has no file " + Text.quoted(name) + ".")),
        reason -> exchange.refuse(500, "Cannot read the dashboard: " + reason + "."));
    return true;
  }

  private static Optional<byte[]> readResource(String name) throws IOException {
    try (InputStream in = DashboardRoutes.class.getResourceAsStream("dashboard/" + name)) {
      return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
    }
  }
}
