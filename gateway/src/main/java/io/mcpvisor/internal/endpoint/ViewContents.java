package io.mcpvisor.internal.endpoint;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** What a view lists at one moment. It refers to the servers' lists, and copies none of them. */
record ViewContents(Map<ListKind, Map<String, Object>> lists) {
  static ViewContents of(ServerView view) {
    Map<ListKind, Map<String, Object>> lists = new EnumMap<>(ListKind.class);
    List<Upstream> servers = view.servers();
    for (ListKind kind : ListKind.ALL) {
      Map<String, Object> byServer = new HashMap<>();
      for (Upstream server : servers) {
        Catalog catalog = server.catalog();
        Settings settings = server.definition().settings();
        if (kind == ListKind.TOOLS && settings.has(Setting.MAX_RESULT_SIZE)) {
          byServer.put(server.name() + "\0cut", true);
        }
        if (kind == ListKind.TOOLS && view.ranker() != null) {
          if (settings.has(Setting.LISTED_TOOLS)) {
            byServer.put(
                server.name(), List.of(settings.get(Setting.LISTED_TOOLS), catalog.entries(kind)));
          }
        } else if (!catalog.knows(kind) || server.definition().scope() != Scope.SHARED) {
          // The client may get more than this catalog shows, so another server is a change too.
          byServer.put(server.name(), List.of(server, catalog.entries(kind)));
        } else if (!catalog.entries(kind).isEmpty()) {
          byServer.put(server.name(), catalog.entries(kind));
        }
      }
      lists.put(kind, byServer);
    }
    return new ViewContents(lists);
  }

  Stream<ListKind> differences(ViewContents other) {
    return ListKind.ALL.stream()
        .filter(kind -> !Objects.equals(lists.get(kind), other.lists.get(kind)));
  }
}
