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
import io.mcpvisor.internal.settings.NamePatterns;
import io.mcpvisor.internal.settings.Setting;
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
            ? tools(context, bySettings(inbound, rules, entries))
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

  /**
   * Returns the tools that a client gets, before they are adapted: the servers' own, or those for
   * searching.
   */
  static List<Json> toolsOf(ServerView view) {
    Stream<Json> own =
        view.ranker() == null
            ? view.entries(ListKind.TOOLS).stream()
            : Stream.concat(
                SearchTools.definitions().stream(),
                view.listsServersTools()
                    ? view.entries(ListKind.TOOLS).stream().filter(tool -> staysListed(view, tool))
                    : Stream.empty());
    return Stream.concat(
            own,
            view.servers().stream()
                .filter(LongResults::areCut)
                .limit(1)
                .map(any -> LongResults.definition()))
        .toList();
  }

  static boolean isDenied(InboundRequest inbound, Rules rules, Route route, Json tool) {
    RequestContext context = inbound.context();
    return !rules.isEmpty()
        && rules.hide(
            new ToolUse(
                context.view().nameOf(route.server()),
                route.name(),
                tool,
                context.principal().token(),
                inbound.sender().name(),
                Json.MISSING));
  }

  private static boolean staysListed(ServerView view, Json tool) {
    Route route = view.route(ListKind.TOOLS, tool.get("name").text());
    return route != null
        && NamePatterns.anyNamesTool(
            route.server().definition().settings().get(Setting.LISTED_TOOLS),
            route.server().name(),
            route.name());
  }

  /**
   * A result that is cut has no structured content, which a client would miss if the tool had an
   * output schema.
   */
  private static List<Json> bySettings(InboundRequest inbound, Rules rules, List<Json> tools) {
    ServerView view = inbound.context().view();
    if (rules.isEmpty() && view.servers().stream().noneMatch(LongResults::areCut)) {
      return tools;
    }
    return tools.stream()
        .<Json>mapMulti(
            (tool, listed) -> {
              Route route = view.route(ListKind.TOOLS, tool.get("name").text());
              if (route == null || !route.server().catalog().tool(route.name()).isObject()) {
                listed.accept(tool);
              } else if (!isDenied(inbound, rules, route, tool)) {
                listed.accept(
                    LongResults.areCut(route.server()) ? tool.without("outputSchema") : tool);
              }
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
