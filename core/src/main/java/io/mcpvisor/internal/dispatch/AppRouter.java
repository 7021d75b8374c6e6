package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ListKind;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Finds the server for a call that an app makes. An app knows a tool only by its server's own name
 * for it, and its host passes that name on.
 */
final class AppRouter {
  /**
   * For each client, the names of the servers whose pages it has read or whose app tools it has
   * called.
   */
  private final Map<CallerKey, Set<String>> opened = new WeakHashMap<>();

  void noteOpened(RequestContext context, Upstream server) {
    opened.computeIfAbsent(context.caller().key(), unused -> new HashSet<>()).add(server.name());
  }

  /**
   * Returns the servers whose app may be calling this name. More than one means that it is unclear.
   */
  List<Upstream> serversFor(RequestContext context, String name) {
    List<Upstream> servers =
        context.view().servers().stream()
            .filter(server -> isCalledByApp(server.catalog(), name))
            .toList();
    CallerKey client = context.caller().key();
    Set<String> own = opened.getOrDefault(client, Set.of());
    List<Upstream> shown = servers.stream().filter(server -> own.contains(server.name())).toList();
    // A session that was restored from its id may have opened more apps than we know of.
    return shown.isEmpty() || client.mayHaveCalledBefore(Instant.MAX) ? servers : shown;
  }

  private static boolean isCalledByApp(Catalog catalog, String name) {
    Json tool = catalog.tool(name);
    return tool.isObject()
        && Apps.isVisibleTo("app", tool)
        && (catalog.entries(ListKind.TOOLS).values().stream()
                .flatMap(Apps::pagesOf)
                .findAny()
                .isPresent()
            || catalog.entries(ListKind.RESOURCES).keySet().stream()
                .anyMatch(uri -> uri.startsWith(Apps.SCHEME)));
  }
}
