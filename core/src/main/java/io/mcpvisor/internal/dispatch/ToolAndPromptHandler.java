package io.mcpvisor.internal.dispatch;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Routes requests that name a tool or a prompt. */
final class ToolAndPromptHandler {
  private final CatalogWaiter catalogWaiter;
  private final ResourceHandler resources;
  private final AppRouter apps;
  private final LongResults longResults;
  private final Supplier<Rules> rules;
  private final Clock clock;

  ToolAndPromptHandler(
      CatalogWaiter catalogWaiter,
      ResourceHandler resources,
      AppRouter apps,
      LongResults longResults,
      Supplier<Rules> rules,
      Clock clock) {
    this.longResults = longResults;
    this.rules = rules;
    this.apps = apps;
    this.catalogWaiter = catalogWaiter;
    this.resources = resources;
    this.clock = clock;
  }

  /** Calls a tool, or gets a prompt. */
  void forward(InboundRequest inbound, ListKind kind) {
    route(
        inbound,
        kind,
        inbound.message().params().get("name"),
        route -> {
          inbound.routed(inbound.context().view().nameOf(route.server()), route.name());
          Json tool =
              kind == ListKind.TOOLS ? route.server().catalog().tool(route.name()) : Json.MISSING;
          Outcome.Denied denial = denial(inbound, route, tool);
          if (denial != null) {
            inbound.finish(denial);
            return;
          } else if (Apps.pagesOf(tool).findAny().isPresent()) {
            apps.noteOpened(inbound.context(), route.server());
          }
          inbound.forward(
              route.server(),
              inbound.message().withParam("name", route.name()),
              outcome -> inbound.finish(outcome.editReply(reply -> adapt(inbound, route, reply))));
        });
  }

  private Outcome.@Nullable Denied denial(InboundRequest inbound, Route route, Json tool) {
    IndirectCall indirect = inbound.indirect();
    if (lacksTasks(inbound.context(), route.server(), tool)) {
      return new Outcome.Denied(Task.extensionRequired("This tool runs only as a task."));
    } else if (indirect == null || ListAdapter.isDenied(inbound, rules.get(), route, tool)) {
      return null; // The pipeline denies the latter, and must not show its schema.
    }
    Outcome.Denied denial = indirect.denial(route);
    return denial != null ? denial : indirect.refusalOfArguments(tool);
  }

  private Message adapt(InboundRequest inbound, Route route, Message reply) {
    Upstream server = route.server();
    Message adapted = ResourceHandler.exposeLinks(inbound.context().view(), server, reply);
    if (LongResults.areCut(server) && inbound.message().is("tools/call")) {
      adapted = longResults.cut(inbound.context().principal(), server, adapted);
    }
    return inbound.indirect() == null
        ? adapted
        : IndirectCall.explain(adapted, server.catalog().tool(route.name()));
  }

  /** Completes an argument of a prompt or of a resource template. */
  void complete(InboundRequest inbound) {
    Json reference = inbound.message().params().get("ref");
    if (reference.get("type").text().equals("ref/resource")) {
      resources.locate(
          inbound, reference.get("uri"), routes -> complete(inbound, routes.get(0), "uri"));
    } else {
      route(
          inbound,
          ListKind.PROMPTS,
          reference.get("name"),
          route -> complete(inbound, route, "name"));
    }
  }

  /** An older server would refuse the call in words that mean nothing on 2026-07-28. */
  private static boolean lacksTasks(RequestContext context, Upstream server, Json tool) {
    HandshakeResult handshake = server.catalog().handshakeResult();
    return context.revision().isStateless()
        && Task.isRequiredBy(tool)
        && !context.caller().takesUnaskedTasks()
        && handshake != null
        && !handshake.revision().isStateless();
  }

  /**
   * Returns no values if the server offers no completions. That is not an error, because the
   * capability that the client saw may be another server's. At its own URL a server is asked
   * anyway, since some have completions that they do not declare.
   */
  private static void complete(InboundRequest inbound, Route route, String key) {
    Json nothing = Json.object("completion", Json.object("values", List.of()));
    Catalog catalog = route.server().catalog();
    if (catalog.handshakeResult() != null
        && !catalog.offers("completions")
        && !(inbound.context().view() instanceof SingleServerView)) {
      inbound.succeed(nothing);
      return;
    }
    Message request =
        inbound
            .message()
            .editParams(params -> params.update("ref", ref -> ref.with(key, route.name())));
    inbound.forward(
        route.server(),
        request,
        outcome ->
            inbound.finish(
                outcome.editReply(
                    reply ->
                        reply.errorCode() == ErrorCode.METHOD_NOT_FOUND
                            ? Message.result(reply.id(), nothing)
                            : reply)));
  }

  private void route(InboundRequest inbound, ListKind kind, Json nameParam, Consumer<Route> then) {
    if (!nameParam.isString()) {
      inbound.refuse(
          ErrorCode.INVALID_PARAMS,
          inbound.message().method()
              + " needs a \"name\" in its params, as "
              + kind.method()
              + " gives it.");
      return;
    }
    NameLimit limit = inbound.context().nameLimit();
    String name = nameParam.text();
    if (!limit.mayHaveCut(name)) {
      route(inbound, kind, name, then);
      return;
    }
    String whole = limit.restore(name, namesOf(inbound, kind));
    if (!whole.equals(name)) {
      route(inbound, kind, whole, then);
      return;
    }
    // The cut name no longer says which server is meant, so any list that is not known may have it.
    catalogWaiter.awaitList(
        inbound.context().view().servers(),
        kind,
        () -> route(inbound, kind, limit.restore(name, namesOf(inbound, kind)), then));
  }

  private void route(InboundRequest inbound, ListKind kind, String name, Consumer<Route> then) {
    ServerView view = inbound.context().view();
    Route known = view.route(kind, name);
    if (known != null) {
      then.accept(known);
      return;
    }
    List<Upstream> candidates = view.candidates(name);
    catalogWaiter.awaitName(
        candidates,
        kind,
        () -> {
          Route late = view.route(kind, name);
          if (late != null) {
            then.accept(late);
          } else if (kind != ListKind.TOOLS || !routeForApp(inbound, name, then)) {
            refuseUnknown(inbound, kind, name, candidates);
          }
        });
  }

  /** Returns false unless some server's app may call a tool by this name. */
  private boolean routeForApp(InboundRequest inbound, String name, Consumer<Route> then) {
    List<Upstream> servers = apps.serversFor(inbound.context(), name);
    if (servers.size() == 1) {
      then.accept(new Route(servers.get(0), name));
    } else if (servers.size() > 1) {
      inbound.refuse(
          ErrorCode.INVALID_PARAMS,
          "The apps of several servers have a tool "
              + Text.quoted(name)
              + ": "
              + String.join(", ", servers.stream().map(Upstream::name).toList())
              + ". The call was not sent. Connect to one of them at /mcp/servers/NAME.");
    }
    return !servers.isEmpty();
  }

  private static List<String> namesOf(InboundRequest inbound, ListKind kind) {
    return inbound.context().view().entries(kind).stream()
        .map(entry -> entry.get("name").text())
        .toList();
  }

  private void refuseUnknown(
      InboundRequest inbound, ListKind kind, String name, List<Upstream> candidates) {
    String what = "Unknown " + (kind == ListKind.TOOLS ? "tool " : "prompt ") + Text.quoted(name);
    for (Upstream server : candidates) {
      Status status = server.status();
      if (status.state() == ServerState.DISABLED) {
        inbound.refuse(
            ErrorCode.INVALID_PARAMS,
            what
                + ": the server "
                + Text.quoted(server.name())
                + " is disabled. To switch it on, run: "
                + Text.command("mcp enable", server.name()));
        return;
      } else if (!server.catalog().knows(kind)) {
        // The server has never listed its names, so this one may be right. Report the outage.
        inbound.routed(server.name(), name);
        inbound.finish(FailureReplies.neverUp(status, clock.now()));
        return;
      }
    }
    List<String> names =
        ListAdapter.adapt(inbound, rules.get(), kind, inbound.context().view().entries(kind))
            .stream()
            .map(entry -> entry.get("name").text())
            .toList();
    String hint =
        names.stream()
            .filter(listed -> listed.endsWith("__" + name))
            .findFirst()
            .map(listed -> " Did you mean " + Text.quoted(listed) + "?")
            .orElseGet(() -> DidYouMean.hint(name, names));
    if (kind == ListKind.TOOLS
        && candidates.stream()
            .anyMatch(server -> server.definition().settings().get(Setting.PIN))) {
      hint +=
          " Its server is pinned, so a new or changed tool is withheld until a person accepts it.";
    }
    String source = inbound.indirect() == null ? kind.method() : "search_tools";
    inbound.refuse(
        ErrorCode.INVALID_PARAMS, what + "." + hint + " Use a name from " + source + ".");
  }
}
