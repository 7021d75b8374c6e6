package io.mcpvisor.internal.admin;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.audit.CallQuery;
import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.storage.DiskExecutor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The control route that says what each server's tools add to a request to a model, and which of
 * them the record has no call of.
 */
public record SizeRoutes(
    ServerQuery servers, Supplier<Rules> rules, Path record, DiskExecutor disk) {
  /** A rough figure for JSON in English. Each model has its own tokenizer. */
  private static final int BYTES_PER_TOKEN = 4;

  private record Listed(String server, Map<String, Json> tools) {}

  public List<ControlRoute> routes() {
    return List.of(ControlRoute.view("sizes", this::serve));
  }

  private void serve(Exchange exchange) {
    String only = exchange.query("server");
    List<MonitoredServer> wanted =
        only == null
            ? servers.visibleTo(Grant.BuiltInGrant.OWNER)
            : servers.namedBy(exchange, Grant.BuiltInGrant.OWNER);
    if (only == null || !wanted.isEmpty()) {
      List<Listed> lists =
          wanted.stream()
              .filter(server -> server.status().state() != ServerState.DISABLED)
              .map(server -> new Listed(server.name(), listedTools(server)))
              .distinct()
              .toList();
      disk.submit(
          () -> describe(lists, only),
          body -> exchange.respond(200, body),
          reason -> exchange.refuse(500, "Cannot read the record of calls: " + reason + "."));
    }
  }

  private Map<String, Json> listedTools(MonitoredServer server) {
    Map<String, Json> tools = new LinkedHashMap<>(server.catalog().entries(ListKind.TOOLS));
    tools
        .entrySet()
        .removeIf(
            tool ->
                rules
                    .get()
                    .hide(
                        new ToolUse(
                            server.name(), tool.getKey(), tool.getValue(), "", "", Json.MISSING)));
    return tools;
  }

  private Json describe(List<Listed> lists, @Nullable String only) throws IOException {
    Map<List<String>, Integer> calls = new HashMap<>();
    new CallQuery(only, null, null, false, Duration.ZERO, null)
        .read(
            record,
            call -> {
              if (!call.get("outcome").text().equals("denied")) {
                calls.merge(
                    List.of(call.get("server").text(), call.get("tool").text()), 1, Integer::sum);
              }
              return true;
            });
    return Json.object(
        "servers",
        lists.stream()
            .map(
                listed -> {
                  List<Json> tools =
                      listed.tools.entrySet().stream()
                          .map(
                              tool ->
                                  sized(tool.getKey(), sizeOf(listed.server, tool.getValue()))
                                      .with(
                                          "calls",
                                          calls.getOrDefault(
                                              List.of(listed.server, tool.getKey()), 0)))
                          .toList();
                  return sized(
                          listed.server,
                          tools.stream().mapToLong(tool -> tool.get("bytes").asLong(0)).sum())
                      .with("tools", tools);
                })
            .toList());
  }

  /** Counts the parts that a client gives its model. */
  private static int sizeOf(String server, Json tool) {
    return Json.object("name", server + "__" + tool.get("name").text())
        .with("description", tool.get("description"))
        .with("inputSchema", tool.get("inputSchema"))
        .size();
  }

  private static Json sized(String name, long bytes) {
    return Json.object("name", name)
        .with("bytes", bytes)
        .with("tokens", (bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
  }
}
