package io.mcpvisor.internal.gateway;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.incident.Alerts;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.storage.Log;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Logs each change of a server's tools, and raises an alert if something is withheld. Thread-safe.
 */
final class PinReporter {
  private final Log log;

  /** Servers start before the alerts exist. */
  private final CompletableFuture<Consumer<String>> alerter = new CompletableFuture<>();

  PinReporter(Log log) {
    this.log = log;
  }

  void connect(Alerts alerts, EventLoop loop) {
    alerter.complete(
        server -> loop.execute(() -> alerts.toolsWithheld(server, ServerState.READY, loop.now())));
  }

  void report(Json event) {
    String server = event.get("server").text();
    log.event(event);
    log.about(server, PinStore.summarize(event));
    if (event.get("pins").text().equals("withheld")) {
      alerter.thenAccept(alert -> alert.accept(server));
    }
  }
}
