package io.mcpvisor.internal.aggregate;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CapabilityMerger;
import io.mcpvisor.internal.routing.ResourceCandidates;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.ToolNamer;
import io.mcpvisor.internal.routing.ToolRanker;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Presents many servers as one, and prefixes each tool and prompt with its server's name. A lookup
 * checks the catalogs that its answer depends on, so a view is never stale.
 */
public final class MergedServerView implements ServerView {
  private final Supplier<List<Upstream>> source;
  private final boolean oneMcpNames;
  private final Predicate<String> dependsOnTags;
  private final @Nullable ToolRanker ranker;
  private final ResourceRouter resources = new ResourceRouter();
  private final Map<Upstream, ToolNamer> namers = new LinkedHashMap<>();
  private final Map<ListKind, RoutingTable> tables = new EnumMap<>(ListKind.class);
  private List<Upstream> all = List.of();
  private List<Upstream> enabled = List.of();

  /** Creates a view of the servers that {@code source} supplies, which include disabled ones. */
  public MergedServerView(
      Supplier<List<Upstream>> source,
      boolean oneMcpNames,
      Predicate<String> dependsOnTags,
      @Nullable ToolRanker ranker) {
    this.ranker = ranker;
    this.source = source;
    this.oneMcpNames = oneMcpNames;
    this.dependsOnTags = dependsOnTags;
  }

  public MergedServerView(Supplier<List<Upstream>> source, boolean oneMcpNames) {
    this(source, oneMcpNames, server -> false, null);
  }

  @Override
  public ServerView with(UnaryOperator<Upstream> replace) {
    return new SessionView(this, replace);
  }

  @Override
  public List<Upstream> servers() {
    refresh();
    return enabled;
  }

  @Override
  public HandshakeResult handshakeResult() {
    return handshakeOf(servers());
  }

  @Override
  public Json serverInfo() {
    return BuildInfo.INFO;
  }

  @Override
  public boolean dependsOnTags(String server) {
    return dependsOnTags.test(server);
  }

  @Override
  public @Nullable ToolRanker ranker() {
    return ranker;
  }

  @Override
  public String listedName(Route tool) {
    String server = tool.server().name();
    ToolNamer namer =
        namers.entrySet().stream()
            .filter(each -> each.getKey().name().equals(server))
            .map(Map.Entry::getValue)
            .findAny()
            .orElseGet(() -> new ToolNamer(server, List.of()));
    Predicate<String> isOthers =
        name -> {
          Route route = route(ListKind.TOOLS, name);
          return route != null
              && !(route.server().name().equals(server) && route.name().equals(tool.name()));
        };
    return oneMcpNames && !isOthers.test(namer.in1mcp(tool.name()))
        ? namer.in1mcp(tool.name())
        : namer.exposed(tool.name(), isOthers);
  }

  @Override
  public List<Json> entries(ListKind kind) {
    refresh();
    return RoutingTable.serves(kind) ? table(kind).entries() : resources.entries(kind);
  }

  @Override
  public List<String> toolsWithClashingSchema() {
    refresh();
    return table(ListKind.TOOLS).clashing();
  }

  @Override
  public ResourceCandidates locate(String uri) {
    refresh();
    return resources.locate(uri);
  }

  @Override
  public String expose(Upstream server, String uri) {
    refresh();
    return resources.expose(server, uri);
  }

  @Override
  public @Nullable Route route(ListKind kind, String name) {
    refresh();
    // A name does not depend on other servers' lists, so their changes need not cost this call.
    RoutingTable last = tables.get(kind);
    Route known = last == null ? null : last.routes().get(name);
    return known != null && known.server().catalog().entries(kind).containsKey(known.name())
        ? known
        : table(kind).routes().get(name);
  }

  @Override
  public List<Upstream> candidates(String name) {
    refresh();
    return namers.entrySet().stream()
        .filter(entry -> entry.getValue().couldExpose(name))
        .map(Map.Entry::getKey)
        .toList();
  }

  static HandshakeResult handshakeOf(List<Upstream> servers) {
    return new HandshakeResult(
        Revision.LATEST,
        CapabilityMerger.of(servers).with("tools", CapabilityMerger.ANNOUNCED),
        BuildInfo.INFO,
        MergedInstructions.of(servers));
  }

  /** Builds a table that is not kept, of some of this view's servers with each one replaced. */
  RoutingTable tableOf(ListKind kind, List<Upstream> servers, UnaryOperator<Upstream> replace) {
    Map<Upstream, ToolNamer> named = new LinkedHashMap<>();
    servers.forEach(server -> named.put(replace.apply(server), requireNonNull(namers.get(server))));
    return RoutingTable.of(kind, named, oneMcpNames);
  }

  private void refresh() {
    List<Upstream> current = source.get();
    if (!current.equals(all)) {
      enabled =
          current.stream()
              .filter(server -> server.status().state() != ServerState.DISABLED)
              .toList();
      NavigableSet<String> names = new TreeSet<>(current.stream().map(Upstream::name).toList());
      namers.clear();
      for (Upstream server : current) {
        // Only a name that goes on with an underscore can clash, and "`" is the next character.
        String name = server.name();
        namers.put(server, new ToolNamer(name, names.subSet(name + "_", name + "`")));
      }
      tables.clear();
      resources.reset(enabled);
    }
    all = current; // The next comparison is then of one list with itself, which takes no time.
  }

  private RoutingTable table(ListKind kind) {
    return tables.compute(
        kind,
        (unused, last) ->
            last != null && last.isCurrent(kind) ? last : tableOf(kind, enabled, server -> server));
  }
}
