package io.mcpvisor.internal.gateway;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.Session;
import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.http.LocalOnly;
import io.mcpvisor.internal.routing.Latecomers;
import io.mcpvisor.internal.routing.MergedView;
import io.mcpvisor.internal.routing.SingleView;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.scope.Tenancies;
import io.mcpvisor.internal.session.Sessions;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.HttpWithSse;
import io.mcpvisor.internal.transport.StreamableHttp;
import io.mcpvisor.internal.wire.ByteBudget;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The side of the gateway that faces clients. Its methods run on the event loop. */
final class Front {
  private static final String ONE_SERVER = "/servers/";

  private final Servers servers;
  private final HttpWithSse sse;
  private final Log log;
  private final LocalOnly guard = new LocalOnly();
  private final Sessions sessions;
  private final View merged;
  private final Tenancies tenancies;
  private final Latecomers latecomers;
  private final Dispatcher dispatcher;
  private final StreamableHttp streamable;
  private final HealthRoutes health;
  private final ControlRoutes control;

  Front(
      Servers servers,
      Sessions sessions,
      ControlRoutes control,
      Settings limits,
      ByteBudget budget,
      EventLoop loop,
      Log log) {
    this.log = log;
    this.sessions = sessions;
    this.merged = new MergedView(servers.all().stream().map(Mount::front).toList());
    this.tenancies = new Tenancies(servers.byName(), sessions);
    this.latecomers = new Latecomers(loop, loop);
    this.dispatcher = new Dispatcher(loop, loop, limits, budget, latecomers, tenancies);
    this.servers = servers;
    this.sse = new HttpWithSse(sessions, dispatcher, limits);
    this.streamable = new StreamableHttp(sessions, dispatcher, limits, loop);
    this.health = new HealthRoutes(servers);
    this.control = control;
  }

  void serve(Exchange exchange) {
    try {
      if (guard.admits(exchange)) {
        route(exchange, exchange.path());
      }
    } catch (Sessions.Full e) {
      exchange.refuse(503, requireNonNull(e.getMessage()));
    } catch (RuntimeException bug) {
      log.warn("internal error: " + bug + " at " + List.of(bug.getStackTrace()));
      exchange.refuse(500, "mcpvisor has a bug. Its log has the details; please report them.");
    }
  }

  void stateChanged() {
    latecomers.recheck();
  }

  void catalogChanged(Supervisor server, Set<Listing> lists) {
    tenancies.catalogChanged(server, lists);
    for (Listing listing : lists) {
      merged.invalidate(listing);
      dispatcher.announce(server, listing);
      sessions.all().stream()
          .filter(session -> tenancies.isServedBy(session, server))
          .forEach(session -> session.announce(listing.changeNotification()));
    }
    latecomers.recheck();
  }

  void drain(CompletableFuture<Void> done) {
    dispatcher.drain(done);
  }

  /** Ends the standing streams in good order, which makes clients come back by themselves. */
  void closeStreams() {
    sessions.all().forEach(Session::closeOutlets);
  }

  /** Null if the path names a server that there is not; the exchange has then been refused. */
  private @Nullable View viewAt(String path, Exchange exchange) {
    int name = path.indexOf(ONE_SERVER);
    Mount server =
        name < 0 ? null : servers.named(path.substring(name + ONE_SERVER.length()), exchange);
    return name < 0 ? merged : server == null ? null : new SingleView(server.front());
  }

  private void route(Exchange exchange, String path) throws Sessions.Full {
    if (path.equals("/mcp") || path.startsWith("/mcp" + ONE_SERVER)) {
      View view = viewAt(path, exchange);
      if (view != null) {
        streamable.serve(exchange, view);
      }
    } else if (path.equals("/sse") || path.startsWith("/sse" + ONE_SERVER)) {
      View view = viewAt(path, exchange);
      if (view != null) {
        sse.open(exchange, view);
      }
    } else if (path.equals(HttpWithSse.MESSAGES)) {
      sse.post(exchange);
    } else if (!health.serve(exchange, path) && !control.serve(exchange, path)) {
      exchange.refuse(
          404,
          "There is nothing at "
              + Text.quoted(path)
              + ". MCP is served at /mcp, and health at /health.");
    }
  }
}
