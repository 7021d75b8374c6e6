package io.mcpvisor.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.audit.CallLog;
import io.mcpvisor.internal.audit.CallQuery;
import io.mcpvisor.internal.audit.CallStats;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.storage.DiskExecutor;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** The control routes that read the record of calls. */
public record CallRoutes(CallLog calls, Path record, DiskExecutor disk) {
  private static final int MAX_CALLS = 200;
  private static final int PERIODS = 48;

  public List<ControlRoute> routes() {
    return List.of(
        ControlRoute.view("calls", exchange -> withQuery(exchange, this::list)),
        ControlRoute.view("call-history", exchange -> withQuery(exchange, this::history)));
  }

  /**
   * Responds with the open calls and the newest ended ones. {@code ?version=} spares reading a
   * record that has not grown.
   */
  private void list(Exchange exchange, CallQuery query) {
    long version = calls.version();
    boolean isKnown = Long.toString(version).equals(exchange.query("version"));
    Json now = Json.object("now", Instant.now()).with("version", version);
    List<String> open = calls.open(MAX_CALLS);
    CallQuery anyAge =
        new CallQuery(
            query.server(), query.tool(), query.client(), query.failed(), Duration.ZERO, null);
    respond(
        exchange,
        () -> {
          List<Json> ended = new ArrayList<>();
          long dropped =
              isKnown ? 0 : query.read(record, call -> ended.add(call) && ended.size() < MAX_CALLS);
          return now.with(
                  "open", open.stream().map(CallQuery::parse).filter(anyAge::matches).toList())
              .with("calls", ended)
              .with("more", ended.size() == MAX_CALLS)
              .with("dropped", dropped);
        });
  }

  /**
   * Responds with figures for each of 48 equal periods since {@code ?since=}, but for those with no
   * call.
   */
  private void history(Exchange exchange, CallQuery query) {
    long now = System.currentTimeMillis();
    long period =
        Math.max(
            1000,
            (now - requireNonNullElse(query.since(), Instant.EPOCH).toEpochMilli())
                / PERIODS
                / 1000
                * 1000);
    respond(
        exchange,
        () -> {
          Map<Long, CallStats> byPeriod = new TreeMap<>();
          query.read(
              record,
              call -> {
                byPeriod
                    .computeIfAbsent(
                        CallQuery.startOf(call).toEpochMilli() / period, unused -> new CallStats())
                    .add(call);
                return true;
              });
          return Json.object("periodMs", period)
              .with(
                  "periods",
                  byPeriod.entrySet().stream()
                      .map(
                          each ->
                              each.getValue()
                                  .toJson()
                                  .with("from", Instant.ofEpochMilli(each.getKey() * period)))
                      .toList());
        });
  }

  private void respond(Exchange exchange, DiskExecutor.Read<Json> read) {
    disk.submit(
        read,
        body -> exchange.respond(200, body),
        reason -> exchange.refuse(500, "Cannot read the record of calls: " + reason + "."));
  }

  private static void withQuery(Exchange exchange, BiConsumer<Exchange, CallQuery> handler) {
    String since = exchange.query("since");
    CallQuery query;
    try {
      query =
          new CallQuery(
              exchange.query("server"),
              exchange.query("tool"),
              exchange.query("client"),
              exchange.query("failed") != null,
              Duration.ofMillis(
                  Integer.parseInt(requireNonNullElse(exchange.query("slowMs"), "0"))),
              since == null ? null : Instant.ofEpochMilli(Long.parseLong(since)));
    } catch (NumberFormatException e) {
      exchange.refuse(400, "slowMs and since must be whole numbers of milliseconds.");
      return;
    }
    handler.accept(exchange, query);
  }
}
