package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Setting;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Presents the servers behind one URL as a single server. */
public interface ServerView {
  /** Returns the enabled servers. */
  List<Upstream> servers();

  /**
   * Returns the one server that every message is meant for, or null if there are several or none.
   */
  default @Nullable Upstream onlyServer() {
    List<Upstream> servers = servers();
    return servers.size() == 1 ? servers.get(0) : null;
  }

  /** Returns what the view declares in a handshake, which is only what will work. */
  HandshakeResult handshakeResult();

  /** Returns the {@code serverInfo}, which every result carries on 2026-07-28. */
  Json serverInfo();

  /** Returns this client's name for a server. Other clients may use other names for it. */
  default String nameOf(Upstream server) {
    return server.name();
  }

  /** Returns whether other tags could take this server out of the view. */
  default boolean dependsOnTags(String server) {
    return false;
  }

  /** Returns a view in which each server is replaced, for example by a session's own process. */
  ServerView with(UnaryOperator<Upstream> replace);

  /**
   * Returns null unless this view's clients search for tools, in place of getting them all in a
   * list.
   */
  default @Nullable ToolRanker ranker() {
    return null;
  }

  /** Returns whether the clients' list of tools depends on what the servers offer. */
  default boolean listsServersTools() {
    return ranker() == null
        || servers().stream()
            .anyMatch(server -> server.definition().settings().has(Setting.LISTED_TOOLS));
  }

  /** Returns the name under which {@link #entries} has a tool. */
  default String listedName(Route tool) {
    return tool.name();
  }

  List<Json> entries(ListKind kind);

  /** Returns the tools that {@link #entries} has without their output schemas, whose ids clash. */
  default List<String> toolsWithClashingSchema() {
    return List.of();
  }

  /** Returns the route for a tool's or a prompt's name, or null if there is none. */
  @Nullable Route route(ListKind kind, String name);

  /** Returns the servers, including disabled ones, that a name with no route may be meant for. */
  List<Upstream> candidates(String name);

  /** Returns the servers that may have a resource or a resource template. */
  ResourceCandidates locate(String uri);

  /** Returns the URI under which clients can read what the server calls {@code uri}. */
  String expose(Upstream server, String uri);
}
