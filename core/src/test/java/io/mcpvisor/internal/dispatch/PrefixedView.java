package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CapabilityMerger;
import io.mcpvisor.internal.routing.ResourceCandidates;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A simple merged view. Names are {@code server__name}, and any server may have any resource. */
public record PrefixedView(List<Upstream> servers) implements ServerView {
  @Override
  public HandshakeResult handshakeResult() {
    return new HandshakeResult(Revision.LATEST, CapabilityMerger.of(servers), serverInfo(), "");
  }

  @Override
  public ServerView with(UnaryOperator<Upstream> replace) {
    return new PrefixedView(servers.stream().map(replace).toList());
  }

  @Override
  public Json serverInfo() {
    return Json.object("name", "merged");
  }

  @Override
  public List<Json> entries(ListKind kind) {
    List<Json> all = new ArrayList<>();
    for (Upstream server : servers) {
      server
          .catalog()
          .entries(kind)
          .forEach((name, entry) -> all.add(entry.with("name", server.name() + "__" + name)));
    }
    return all;
  }

  @Override
  public Route route(ListKind kind, String name) {
    return candidates(name).stream()
        .map(server -> new Route(server, name.substring(server.name().length() + 2)))
        .filter(route -> route.server().catalog().entries(kind).containsKey(route.name()))
        .findAny()
        .orElse(null);
  }

  @Override
  public List<Upstream> candidates(String name) {
    return servers.stream().filter(server -> name.startsWith(server.name() + "__")).toList();
  }

  @Override
  public ResourceCandidates locate(String uri) {
    return ResourceCandidates.at(servers, uri);
  }

  @Override
  public String expose(Upstream server, String uri) {
    return server.name() + "+" + uri;
  }
}
