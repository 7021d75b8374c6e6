package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Revision;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The view of one server. Every name is forwarded unchanged, whether or not it is listed. */
public record SingleServerView(String name, Supplier<Upstream> source, boolean selectedByTags)
    implements ServerView {
  public SingleServerView(String name, Supplier<Upstream> source) {
    this(name, source, false);
  }

  @Override
  public boolean dependsOnTags(String server) {
    return selectedByTags;
  }

  /** Returns the current server. A change to the config may replace it. */
  public Upstream server() {
    return source.get();
  }

  @Override
  public ServerView with(UnaryOperator<Upstream> replace) {
    return new SingleServerView(name, () -> replace.apply(server()), selectedByTags);
  }

  @Override
  public String nameOf(Upstream own) {
    return name;
  }

  @Override
  public List<Upstream> servers() {
    return List.of(server());
  }

  @Override
  public HandshakeResult handshakeResult() {
    HandshakeResult own = server().catalog().handshakeResult();
    if (own == null) {
      return new HandshakeResult(
          Revision.LATEST, CapabilityMerger.of(servers()), BuildInfo.INFO, "");
    }
    return new HandshakeResult(
        Revision.LATEST,
        CapabilityMerger.of(servers()),
        serverInfo(),
        own.instructions(),
        own.otherMembers(),
        false,
        Json.MISSING);
  }

  @Override
  public Json serverInfo() {
    HandshakeResult own = server().catalog().handshakeResult();
    Json info = own == null ? Json.MISSING : own.serverInfo();
    return info.get("name").isString() && info.get("version").isString() ? info : BuildInfo.INFO;
  }

  @Override
  public List<Json> entries(ListKind kind) {
    return List.copyOf(server().catalog().entries(kind).values());
  }

  @Override
  public Route route(ListKind kind, String name) {
    return new Route(server(), name);
  }

  @Override
  public List<Upstream> candidates(String name) {
    return servers();
  }

  @Override
  public ResourceCandidates locate(String uri) {
    return ResourceCandidates.at(servers(), uri);
  }

  @Override
  public String expose(Upstream owner, String uri) {
    return uri;
  }
}
