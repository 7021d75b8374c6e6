package io.mcpvisor.internal.dispatch;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The tools with which an agent reads the status of its servers, and restarts one. The tools reach
 * only the servers behind the agent's URL. If a server is not shared, they reach only the agent's
 * own process.
 */
final class BuiltInTools {
  /** Rules know these tools as those of a server with this name. */
  private static final String SERVER = "mcpvisor";

  private static final String STATUS = SERVER + "__status";
  private static final String RESTART = SERVER + "__restart";

  private final boolean enabled;
  private final Supplier<Rules> rules;
  private final Executor loop;

  BuiltInTools(boolean enabled, Supplier<Rules> rules, Executor loop) {
    this.rules = rules;
    this.enabled = enabled;
    this.loop = loop;
  }

  /** Returns a view's list, with the built-in tools at its end if they belong there. */
  List<Json> entries(InboundRequest inbound, ListKind kind) {
    ServerView view = inbound.context().view();
    List<Json> listed = kind == ListKind.TOOLS ? ListAdapter.toolsOf(view) : view.entries(kind);
    return !enabled || kind != ListKind.TOOLS
        ? listed
        : Stream.concat(
                listed.stream(),
                definitions()
                    .filter(
                        tool ->
                            isBuiltIn(view, tool.get("name").text())
                                && !rules.get().hide(useOf(inbound, tool.get("name").text()))))
            .toList();
  }

  /** Answers a call to a built-in tool. Returns false for any other tool. */
  boolean tryAnswer(InboundRequest inbound) {
    String name = enabled ? inbound.message().params().get("name").text() : "";
    ServerView view = inbound.context().view();
    if (!isBuiltIn(view, name) || inbound.indirect() != null) {
      return false;
    } else if (rules.get().decide(useOf(inbound, name)).action() != Action.ALLOW) {
      inbound.finish(
          Outcome.Denied.byPolicy(
              "a rule does not allow it. A person can do this with the mcpvisor command."));
    } else if (name.equals(STATUS)) {
      List<Json> servers =
          view.servers().stream()
              .map(server -> describe(server.status(), inbound.context().principal()))
              .toList();
      Json status = Json.object("servers", servers);
      inbound.succeed(Content.result(status.toString(), false).with("structuredContent", status));
    } else {
      restart(inbound, inbound.message().params().get("arguments").get("server").text());
    }
    return true;
  }

  private static ToolUse useOf(InboundRequest inbound, String name) {
    return new ToolUse(
        SERVER,
        name.substring((SERVER + "__").length()),
        definitions().filter(tool -> tool.get("name").text().equals(name)).findAny().orElseThrow(),
        inbound.context().principal().token(),
        inbound.sender().name(),
        inbound.message().params().get("arguments"));
  }

  private boolean isBuiltIn(ServerView view, String name) {
    return (name.equals(STATUS) || name.equals(RESTART))
        && !(view instanceof SingleServerView)
        && view.route(ListKind.TOOLS, name) == null;
  }

  private void restart(InboundRequest inbound, String name) {
    List<Upstream> servers = inbound.context().view().servers();
    Upstream server =
        servers.stream().filter(each -> each.name().equals(name)).findAny().orElse(null);
    if (name.isEmpty()) {
      inbound.succeed(
          Content.result("Give the argument \"server\". " + STATUS + " has the names.", true));
      return;
    } else if (server == null) {
      String hint = DidYouMean.hint(name, servers.stream().map(Upstream::name).toList());
      inbound.succeed(
          Content.result(
              "There is no server "
                  + Text.quoted(name)
                  + "."
                  + hint
                  + " "
                  + STATUS
                  + " has the names.",
              true));
      return;
    }
    inbound.routed("", RESTART + " " + name);
    server
        .restart()
        .thenAcceptAsync(
            status -> inbound.succeed(afterRestart(status, inbound.context().principal())), loop);
  }

  private static Json afterRestart(Status status, Principal principal) {
    String server = "MCP server " + Text.quoted(status.name());
    Status.Failure failure = status.lastFailure();
    return status.state() == ServerState.READY
        ? Content.result(server + " was restarted and is ready. Its earlier state is gone.", false)
        : Content.result(
            server
                + " did not start"
                + (failure == null ? "." : ": " + principal.redact(failure.cause()).full()),
            true);
  }

  private static Json describe(Status status, Principal principal) {
    Status.Failure failure = status.lastFailure();
    return Json.object("name", status.name())
        .with("state", status.state().toString())
        .with("since", status.since())
        .with("restarts", status.restarts())
        .with(
            "lastFailure",
            failure == null
                ? null
                : Json.object("at", failure.at())
                    .with("cause", principal.redact(failure.cause()).brief()))
        .with("nextAttempt", status.nextAttempt());
  }

  private static Stream<Json> definitions() {
    Json noInput = Json.object("type", "object").with("properties", Json.EMPTY_OBJECT);
    Json server =
        Json.object("type", "string").with("description", "Its name, as " + STATUS + " gives it");
    return Stream.of(
        Json.object("name", STATUS)
            .with(
                "description",
                "Shows the state of each MCP server behind this gateway, and why it last failed.")
            .with("inputSchema", noInput)
            .with("annotations", Json.object("readOnlyHint", true)),
        Json.object("name", RESTART)
            .with(
                "description",
                "Restarts an MCP server that runs but misbehaves. It loses its state, and other agents' calls to it may be cut off. One that has crashed comes back by itself.")
            .with(
                "inputSchema",
                noInput
                    .with("properties", Json.object("server", server))
                    .with("required", List.of("server")))
            .with("annotations", Json.object("destructiveHint", true)));
  }
}
