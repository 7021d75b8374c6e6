package io.mcpvisor.internal.aggregate;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.ResourceCandidates;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.ToolRanker;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A merged view in which a session's own processes replace some servers. It keeps no table, so its
 * memory does not grow with the number of tools. It uses the shared view's table wherever the
 * session's lists agree with that.
 */
final class SessionView implements ServerView {
  private final MergedServerView shared;
  private final UnaryOperator<Upstream> own;
  private @Nullable ResourceRouter resources;

  SessionView(MergedServerView shared, UnaryOperator<Upstream> own) {
    this.shared = shared;
    this.own = own;
  }

  @Override
  public ServerView with(UnaryOperator<Upstream> replace) {
    return new SessionView(shared, server -> replace.apply(own.apply(server)));
  }

  @Override
  public List<Upstream> servers() {
    return shared.servers().stream().map(own).toList();
  }

  @Override
  public HandshakeResult handshakeResult() {
    return MergedServerView.handshakeOf(servers());
  }

  @Override
  public Json serverInfo() {
    return shared.serverInfo();
  }

  @Override
  public boolean dependsOnTags(String server) {
    return shared.dependsOnTags(server);
  }

  @Override
  public @Nullable ToolRanker ranker() {
    return shared.ranker();
  }

  @Override
  public String listedName(Route tool) {
    return shared.listedName(tool);
  }

  @Override
  public List<Json> entries(ListKind kind) {
    if (!RoutingTable.serves(kind)) {
      return resources().entries(kind);
    }
    List<Upstream> servers = shared.servers();
    return servers.stream().allMatch(server -> agrees(server, kind))
        ? shared.entries(kind)
        : shared.tableOf(kind, servers, own).entries();
  }

  @Override
  public List<String> toolsWithClashingSchema() {
    List<Upstream> servers = shared.servers();
    return servers.stream().allMatch(server -> agrees(server, ListKind.TOOLS))
        ? shared.toolsWithClashingSchema()
        : shared.tableOf(ListKind.TOOLS, servers, own).clashing();
  }

  @Override
  public @Nullable Route route(ListKind kind, String name) {
    Route common = shared.route(kind, name);
    if (common != null) {
      Upstream server = own.apply(common.server());
      if (server.catalog().entries(kind).containsKey(common.name())) {
        return new Route(server, common.name());
      }
    }
    List<Upstream> differing =
        shared.candidates(name).stream().filter(server -> !agrees(server, kind)).toList();
    return shared.tableOf(kind, differing, own).routes().get(name);
  }

  @Override
  public List<Upstream> candidates(String name) {
    return shared.candidates(name).stream().map(own).toList();
  }

  @Override
  public ResourceCandidates locate(String uri) {
    return resources().locate(uri);
  }

  @Override
  public String expose(Upstream server, String uri) {
    return resources().expose(server, uri);
  }

  private boolean agrees(Upstream server, ListKind kind) {
    return own.apply(server).catalog().entries(kind).equals(server.catalog().entries(kind));
  }

  private ResourceRouter resources() {
    if (resources == null) {
      resources = new ResourceRouter();
    }
    resources.reset(servers());
    return resources;
  }
}
