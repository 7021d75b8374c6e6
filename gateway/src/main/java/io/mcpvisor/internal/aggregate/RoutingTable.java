package io.mcpvisor.internal.aggregate;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ToolNamer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A merged list as clients see it, and the route for each name that a client may call.
 *
 * @param sources the list of each server that the table was built from
 * @param clashing the names of the entries that have lost their output schemas
 */
record RoutingTable(
    List<Json> entries,
    Map<String, Route> routes,
    Map<Upstream, Map<String, Json>> sources,
    List<String> clashing) {
  /** Returns whether this kind of list has names, and not URIs. */
  static boolean serves(ListKind kind) {
    return kind == ListKind.TOOLS || kind == ListKind.PROMPTS;
  }

  @SuppressWarnings("ReferenceEquality") // A list that changes is a new object.
  boolean isCurrent(ListKind kind) {
    return sources.entrySet().stream()
        .allMatch(source -> source.getKey().catalog().entries(kind) == source.getValue());
  }

  /**
   * Builds the table of tools or prompts, in the order of the config. Each entry is listed under
   * one name, but can be called by both mcpvisor's name and 1MCP's.
   */
  static RoutingTable of(ListKind kind, Map<Upstream, ToolNamer> servers, boolean oneMcpNames) {
    List<Json> entries = new ArrayList<>();
    List<String> clashing = new ArrayList<>();
    Map<String, Route> routes = new HashMap<>();
    Map<String, Route> aliases = new HashMap<>();
    Map<String, Json> schemasById = new HashMap<>();
    Map<Upstream, Map<String, Json>> sources = new HashMap<>();
    for (Map.Entry<Upstream, ToolNamer> each : servers.entrySet()) {
      Upstream server = each.getKey();
      ToolNamer namer = each.getValue();
      Map<String, Json> list = server.catalog().entries(kind);
      sources.put(server, list);
      list.forEach(
          (name, entry) -> {
            Route route = new Route(server, name);
            String standardName = namer.exposed(name, routes::containsKey);
            String exposed =
                oneMcpNames && !routes.containsKey(namer.in1mcp(name))
                    ? namer.in1mcp(name)
                    : standardName;
            Json listed = entry.with(kind.key(), exposed);
            if (!claimSchemaIds(entry, schemasById)) {
              clashing.add(exposed);
              listed = listed.without("outputSchema");
            }
            entries.add(listed);
            routes.put(exposed, route);
            aliases.putIfAbsent(oneMcpNames ? standardName : namer.in1mcp(name), route);
          });
    }
    aliases.forEach(routes::putIfAbsent);
    return new RoutingTable(entries, routes, sources, clashing);
  }

  /**
   * Notes the ids in an entry's output schema, unless another schema has one of them. The
   * TypeScript SDK keeps output schemas by their {@code $id}. If two differ, it checks one tool's
   * results against the other's schema, or fails the whole list.
   */
  private static boolean claimSchemaIds(Json entry, Map<String, Json> schemasById) {
    Map<String, Json> own = JsonSchema.idsIn(entry.get("outputSchema"));
    if (own.entrySet().stream()
        .anyMatch(
            id -> !schemasById.getOrDefault(id.getKey(), id.getValue()).equals(id.getValue()))) {
      return false;
    }
    schemasById.putAll(own);
    return true;
  }
}
