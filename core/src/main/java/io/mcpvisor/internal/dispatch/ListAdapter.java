package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import java.util.List;
import java.util.stream.Stream;

/**
 * Fits a view's list to one client: to its rules, to what it supports, and to its limit on names.
 */
final class ListAdapter {
  private ListAdapter() {}

  static List<Json> adapt(InboundRequest inbound, Rules rules, ListKind kind, List<Json> entries) {
    String client = inbound.sender().name();
    RequestContext context = inbound.context();
    Stream<Json> adapted =
        kind == ListKind.TOOLS
            ? tools(context, rules.isEmpty() ? entries : allowed(context, client, rules, entries))
                .map(tool -> RestartNotice.declare(tool, client))
            : entries.stream();
    NameLimit limit = context.nameLimit();
    return kind.key().equals("name") && !limit.equals(NameLimit.NONE)
        ? adapted.map(entry -> entry.with("name", limit.fit(entry.get("name").text()))).toList()
        : adapted.toList();
  }

  /**
   * Returns whether a client has asked for a task that only our list, not the server, has offered.
   */
  static boolean promisesTask(RequestContext context, Message request, Upstream server) {
    return !context.revision().isStateless()
        && context.caller().takesTaskFor(request)
        && decidesOnTasks(server);
  }

  private static List<Json> allowed(
      RequestContext context, String client, Rules rules, List<Json> tools) {
    ServerView view = context.view();
    return tools.stream()
        .filter(
            tool -> {
              Route route = view.route(ListKind.TOOLS, tool.get("name").text());
              return route == null
                  || !rules.hide(
                      new ToolUse(
                          view.nameOf(route.server()),
                          route.name(),
                          tool,
                          context.principal().token(),
                          client,
                          Json.MISSING));
            })
        .toList();
  }

  private static Stream<Json> tools(RequestContext context, List<Json> tools) {
    ServerView view = context.view();
    boolean marksTasks =
        context.revision() == Revision.V2025_11_25
            && view.servers().stream().anyMatch(ListAdapter::decidesOnTasks);
    boolean showsApps = Apps.isExtensionIn(context.caller().capabilities());
    return tools.stream()
        .mapMulti(
            (tool, listed) -> {
              boolean isHidden = !showsApps && !Apps.isVisibleTo("model", tool);
              boolean hasPage = Apps.pagesOf(tool).findAny().isPresent();
              Route route =
                  marksTasks || isHidden || hasPage
                      ? view.route(ListKind.TOOLS, tool.get("name").text())
                      : null;
              if (route == null) {
                listed.accept(tool);
              } else if (!isHidden || route.server().isExclusive()) {
                // A shared server was told of apps for other clients' sake. This client would show
                // its model all tools.
                Json exposed = Apps.renamePages(tool, uri -> view.expose(route.server(), uri));
                listed.accept(
                    marksTasks && decidesOnTasks(route.server())
                        ? withOptionalTask(exposed)
                        : exposed);
              }
            });
  }

  /** A server on 2026-07-28 decides for each call, and so need not mark its tools. */
  private static boolean decidesOnTasks(Upstream server) {
    HandshakeResult handshake = server.catalog().handshakeResult();
    return handshake != null && handshake.revision().isStateless() && handshake.offersTasks();
  }

  private static Json withOptionalTask(Json tool) {
    return tool.update(
        "execution", own -> own.has("taskSupport") ? own : own.with("taskSupport", "optional"));
  }
}
