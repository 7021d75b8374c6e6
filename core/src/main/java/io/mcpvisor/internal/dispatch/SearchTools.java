package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ArgumentCheck;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.ToolRanker;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The tools that a client which searches gets in place of all others. Their definitions never
 * change.
 */
final class SearchTools {
  private static final String SEARCH = "search_tools";
  private static final String DESCRIBE = "describe_tool";
  private static final int DEFAULT_LIMIT = 5;
  private static final int MAX_LIMIT = 50;
  private static final int MAX_QUERY_LENGTH = 2000;
  private static final int MAX_SUMMARY_LENGTH = 200;
  private static final int MAX_NAMED_SERVERS = 50;

  private final CatalogWaiter catalogWaiter;
  private final Supplier<Rules> rules;
  private final Executor loop;

  SearchTools(CatalogWaiter catalogWaiter, Supplier<Rules> rules, Executor loop) {
    this.catalogWaiter = catalogWaiter;
    this.rules = rules;
    this.loop = loop;
  }

  static List<Json> definitions() {
    Json readOnly = Json.object("readOnlyHint", true);
    Json name = Json.object("name", property("string", "As " + SEARCH + " gives it"));
    Json call =
        name.with(
            "arguments",
            property("object", "The tool's own arguments").with("additionalProperties", true));
    Json search =
        Json.object("query", property("string", "What you want to do, in a few words"))
            .with(
                "limit",
                property("integer", "Default: " + DEFAULT_LIMIT)
                    .with("minimum", 1)
                    .with("maximum", MAX_LIMIT));
    return List.of(
        tool(
                SEARCH,
                "Finds tools for a task, best first. Many tools are available that are not listed, so search before you say that something cannot be done.",
                search,
                "query")
            .with("annotations", readOnly),
        tool(
                DESCRIBE,
                "Returns a tool's whole description and the schema of its arguments.",
                name,
                "name")
            .with("annotations", readOnly),
        tool(IndirectCall.CALL, "Calls a tool that " + SEARCH + " has found.", call, "name"),
        tool(
                IndirectCall.CALL_READ_ONLY,
                "Calls a tool that "
                    + SEARCH
                    + " has marked readOnly, and refuses any other. Prefer it for those, since it may need no approval.",
                call,
                "name")
            .with("annotations", readOnly));
  }

  /**
   * Answers a call of one of these tools, but for a well-formed {@link IndirectCall}. Returns false
   * for any other call.
   */
  boolean tryAnswer(InboundRequest inbound) {
    ToolRanker ranker = inbound.context().view().ranker();
    String name = inbound.message().params().get("name").text();
    Json definition =
        ranker == null || inbound.indirect() != null
            ? null
            : definitions().stream()
                .filter(tool -> tool.get("name").text().equals(name))
                .findAny()
                .orElse(null);
    if (ranker == null || definition == null) {
      return false;
    }
    Json arguments = inbound.message().params().get("arguments");
    Optional<String> problem = ArgumentCheck.problem(definition.get("inputSchema"), arguments);
    if (problem.isPresent() || !(name.equals(SEARCH) || name.equals(DESCRIBE))) {
      inbound.succeed(
          Content.result(
              "Nothing was done, because "
                  + problem.orElse(
                      "only \"name\" and \"arguments\" may be given, with the tool's own arguments inside the latter")
                  + ". The inputSchema of "
                  + name
                  + " is: "
                  + definition.get("inputSchema"),
              true));
      return true;
    }
    // Only a server that has never listed its tools is started for this.
    catalogWaiter.awaitKnown(
        inbound.context().view().servers(),
        catalog -> catalog.knows(ListKind.TOOLS),
        Long.MAX_VALUE,
        () -> {
          if (name.equals(SEARCH)) {
            search(inbound, ranker, arguments);
          } else {
            describe(inbound, arguments.get("name").text());
          }
        });
    return true;
  }

  private void search(InboundRequest inbound, ToolRanker ranker, Json arguments) {
    int limit =
        (int) Math.max(1, Math.min(arguments.get("limit").asLong(DEFAULT_LIMIT), MAX_LIMIT));
    String query = Text.shorten(arguments.get("query").text(), MAX_QUERY_LENGTH);
    ranker
        .rank(inbound.context().view().servers(), query, visibleTo(inbound), limit)
        .whenCompleteAsync(
            (ranking, failure) ->
                inbound.succeed(
                    failure == null
                        ? resultOf(inbound, ranking)
                        : Content.result("Too many searches are waiting. Try again.", true)),
            loop);
  }

  private Json resultOf(InboundRequest inbound, ToolRanker.Ranking ranking) {
    ServerView view = inbound.context().view();
    // A rule or a list may have changed during the search.
    List<Json> tools =
        ranking.tools().stream()
            .filter(visibleTo(inbound))
            .map(route -> summarize(view.listedName(route), definitionOf(route)))
            .toList();
    Json found = Json.object("tools", tools).with("byMeaning", ranking.byMeaning() ? true : null);
    if (tools.isEmpty()) {
      found =
          found.with(
              "hint",
              "No tool has these words. Try others, or the name of a server: "
                  + view.servers().stream()
                      .map(Upstream::name)
                      .limit(MAX_NAMED_SERVERS)
                      .collect(Collectors.joining(", ")));
    }
    return structured(found);
  }

  private void describe(InboundRequest inbound, String name) {
    Route route = inbound.context().view().route(ListKind.TOOLS, name);
    if (route == null || !visibleTo(inbound).test(route)) {
      inbound.succeed(
          Content.result(
              "Unknown tool " + Text.quoted(name) + ". Use a name from " + SEARCH + ".", true));
    } else {
      inbound.succeed(
          structured(definitionOf(route).without("icons").without("_meta").with("name", name)));
    }
  }

  /** The result is thread-safe. A catalog already lacks what a setting or a pin hides. */
  private Predicate<Route> visibleTo(InboundRequest inbound) {
    Rules current = rules.get();
    String token = inbound.context().principal().token();
    String client = inbound.sender().name();
    return route -> {
      Json tool = definitionOf(route);
      return tool.isObject()
          && Apps.isVisibleTo("model", tool)
          && !current.hide(
              new ToolUse(route.server().name(), route.name(), tool, token, client, Json.MISSING));
    };
  }

  /**
   * With the names of the arguments, a model can often make the call without asking for the schema.
   */
  private static Json summarize(String name, Json tool) {
    Json schema = tool.get("inputSchema");
    List<String> required = schema.get("required").items().stream().map(Json::text).toList();
    String arguments =
        schema.get("properties").fields().keySet().stream()
            .map(each -> required.contains(each) ? each : each + "?")
            .collect(Collectors.joining(", "));
    String description =
        Text.shorten(
            tool.get(tool.has("description") ? "description" : "title").text().strip(),
            10 * MAX_SUMMARY_LENGTH);
    return Json.object("name", name)
        .with("description", Text.shorten(description.replaceAll("\\s+", " "), MAX_SUMMARY_LENGTH))
        .with("arguments", Text.shorten(arguments, MAX_SUMMARY_LENGTH))
        .with("readOnly", tool.get("annotations").get("readOnlyHint").isTrue());
  }

  private static Json definitionOf(Route route) {
    return route.server().catalog().tool(route.name());
  }

  private static Json structured(Json value) {
    return Content.result(value.toString(), false).with("structuredContent", value);
  }

  static Json tool(String name, String description, Json properties, String... required) {
    return Json.object("name", name)
        .with("description", description)
        .with(
            "inputSchema",
            Json.object("type", "object")
                .with("properties", properties)
                .with("required", required));
  }

  static Json property(String type, String description) {
    return Json.object("type", type).with("description", description);
  }
}
