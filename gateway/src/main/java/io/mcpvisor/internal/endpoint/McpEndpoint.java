package io.mcpvisor.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.SessionClient;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.registry.ScopedInstanceResolver;
import io.mcpvisor.internal.registry.ServerRegistry;
import io.mcpvisor.internal.registry.WorkspaceResolver;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.ToolRanker;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.DiskExecutor;
import io.mcpvisor.internal.text.Text;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Serves MCP at {@code /mcp} and {@code /sse}. It runs on the event loop. */
public final class McpEndpoint implements RouteHandler {
  private final SessionStore sessions;
  private final ViewResolver views;
  private final Dispatcher dispatcher;
  private final StreamableHttp streamable;
  private final HttpWithSse sse;
  private final ChangeNotifier notifier;

  public McpEndpoint(
      ServerRegistry servers,
      SessionStore sessions,
      CallPipeline pipeline,
      ToolRanker ranker,
      Settings limits,
      MemoryBudgets memory,
      EventLoop loop,
      Consumer<String> warnings) {
    // A workspace on a dead network drive must not hold up the token checks, which read the home.
    WorkspaceResolver workspaces =
        new WorkspaceResolver(
            limits.get(Setting.WORKSPACES), new DiskExecutor("workspace reader", loop, loop));
    ScopedInstanceResolver instances =
        new ScopedInstanceResolver(
            servers,
            sessions,
            workspaces,
            session -> new SessionClient(session, session.offer(), loop, memory.replies()),
            loop);
    CatalogWaiter catalogWaiter = new CatalogWaiter(loop, loop);
    this.sessions = sessions;
    this.views = new ViewResolver(servers, limits.get(Setting.ONE_MCP_NAMES), ranker);
    this.dispatcher =
        new Dispatcher(
            loop,
            loop,
            limits,
            memory,
            catalogWaiter,
            instances,
            pipeline,
            McpEndpoint::hint,
            warnings);
    this.streamable = new StreamableHttp(sessions, dispatcher, limits, memory.store(), loop);
    this.sse = new HttpWithSse(sessions, dispatcher, limits);
    this.notifier = new ChangeNotifier(sessions, views, instances, dispatcher, catalogWaiter, loop);
  }

  public ChangeNotifier notifier() {
    return notifier;
  }

  @Override
  public boolean serve(Exchange exchange, String path, Grant grant) {
    try {
      return route(exchange, path, grant);
    } catch (SessionStore.Full e) {
      exchange.refuse(503, requireNonNull(e.getMessage()));
      return true;
    }
  }

  /** Refuses new requests, and completes {@code done} when the open ones have ended. */
  public void drain(CompletableFuture<Void> done) {
    dispatcher.drain(done);
  }

  /** Ends the notification streams cleanly, which makes clients reconnect by themselves. */
  public void closeStreams() {
    sessions.all().forEach(ClientSession::closeStreams);
  }

  private boolean route(Exchange exchange, String path, Grant grant) throws SessionStore.Full {
    if (path.equals("/mcp") || path.startsWith("/mcp" + ViewResolver.ONE_SERVER)) {
      ServerView view = views.at(path, exchange, grant);
      if (view != null) {
        streamable.serve(exchange, grant.principal(), view);
      }
    } else if (path.equals("/sse") || path.startsWith("/sse" + ViewResolver.ONE_SERVER)) {
      ServerView view = views.at(path, exchange, grant);
      if (view != null) {
        sse.open(exchange, grant.principal(), view);
      }
    } else if (path.equals(HttpWithSse.MESSAGES)) {
      sse.post(exchange, grant.principal());
    } else {
      return false;
    }
    return true;
  }

  /** Returns the command that helps a server which is down, for the error of a failed call. */
  private static String hint(Status server) {
    return switch (server.state()) {
      case FAILED -> "To start it now, run: " + Text.command("restart", server.name());
      case NEEDS_AUTH -> "To log in, run: " + Text.command("login", server.name());
      default -> "";
    };
  }
}
