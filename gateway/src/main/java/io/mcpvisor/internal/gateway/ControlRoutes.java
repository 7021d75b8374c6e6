package io.mcpvisor.internal.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.scope.Mounts;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.supervision.Status;
import java.security.MessageDigest;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** What the command line asks of a running gateway. Only the owner of the home has the token. */
final class ControlRoutes {
  private final Mounts servers;
  private final byte[] authorization;
  private final Supplier<Json> gateway;
  private final Executor loop;

  /** {@code gateway} is what the status says of the gateway itself. */
  ControlRoutes(Mounts servers, String token, Supplier<Json> gateway, Executor loop) {
    this.servers = servers;
    this.authorization = ("Bearer " + token).getBytes(UTF_8);
    this.gateway = gateway;
    this.loop = loop;
  }

  /** Returns whether the path is one of these routes. */
  boolean serve(Exchange exchange, String path) {
    if (!path.startsWith("/control/")) {
      return false;
    }
    if (!MessageDigest.isEqual(
        authorization, requireNonNullElse(exchange.header("authorization"), "").getBytes(UTF_8))) {
      exchange.setHeader("www-authenticate", "Bearer");
      exchange.refuse(
          401,
          "The control API needs the token from gateway.json in the gateway's home. The mcpvisor command reads it by itself.");
    } else if (path.equals("/control/status")) {
      if (exchange.allow("GET")) {
        List<Json> all =
            servers.all().stream().map(server -> describe(server, server.status())).toList();
        exchange.respond(200, Json.object("gateway", gateway.get()).with("servers", all));
      }
    } else if (path.equals("/control/restart")) {
      restart(exchange);
    } else {
      return false;
    }
    return true;
  }

  private void restart(Exchange exchange) {
    Mount server =
        exchange.allow("POST")
            ? Views.named(servers, requireNonNullElse(exchange.query("server"), ""), exchange)
            : null;
    if (server != null) {
      server
          .restart()
          .thenAcceptAsync(status -> exchange.respond(200, describe(server, status)), loop);
    }
  }

  private static Json describe(Mount server, Status status) {
    Status.Incident failure = status.lastFailure();
    return HealthRoutes.describe(status)
        .with("pid", Json.of(status.pid()))
        .with(
            "lastFailure",
            failure == null ? Json.NULL : failure.cause().toJson().with("at", failure.at()))
        .with("scope", server.settings().get(Setting.SCOPE).name().toLowerCase(Locale.ROOT))
        .with("processes", server.processes())
        .with("attempting", status.attempting())
        .with("nextAttempt", Json.of(status.nextAttempt()))
        .with("optional", server.settings().get(Setting.OPTIONAL))
        .with("tools", server.front().catalog().entries(Listing.TOOLS).size());
  }
}
