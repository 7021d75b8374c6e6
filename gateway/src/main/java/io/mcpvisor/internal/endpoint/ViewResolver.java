package io.mcpvisor.internal.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.aggregate.MergedServerView;
import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.registry.ServerRegistry;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.routing.ToolRanker;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the view that a request's path and query select. Used on the event loop only. */
public final class ViewResolver {
  static final String ONE_SERVER = "/servers/";

  /** Past this number the cached views are dropped. Building them again costs only time. */
  private static final int MAX_CACHED = 256;

  private record ViewKey(List<String> selectors, Grant grant, boolean searches) {}

  private final ServerRegistry registry;
  private final boolean oneMcpNames;
  private final ToolRanker ranker;
  private final Map<ViewKey, ServerView> cache = new HashMap<>();
  private Map<String, TagFilter> presets = Map.of();

  /** Increases with each config, so that a view knows when to select its servers again. */
  private int generation;

  ViewResolver(ServerRegistry registry, boolean oneMcpNames, ToolRanker ranker) {
    this.ranker = ranker;
    this.registry = registry;
    this.oneMcpNames = oneMcpNames;
  }

  void configChanged(Map<String, TagFilter> current) {
    presets = current;
    generation++;
    // Other views stay, because sessions hold them, and each new one would have its own tables.
    cache.keySet().removeIf(key -> !isValid(key.selectors));
  }

  /** Returns the view for a request. If there is none, responds with an error and returns null. */
  @Nullable ServerView at(String path, Exchange exchange, Grant grant) {
    List<String> selectors = new ArrayList<>();
    TagFilter.SELECTORS.forEach(
        name -> selectors.add(requireNonNullElse(exchange.query(name), "")));
    try {
      nameLimitOf(exchange); // This throws if the limit is invalid.
      int name = path.indexOf(ONE_SERVER);
      String mode = exchange.query("mode");
      if (mode != null && (!mode.equals("search") || name >= 0)) {
        throw new IllegalArgumentException(
            "The only mode is search, as in /mcp?mode=search. To search one server, add &filter=name:NAME to that.");
      } else if (name >= 0) {
        return single(
            path.substring(name + ONE_SERVER.length()), filter(selectors), exchange, grant);
      } else if (cache.size() >= MAX_CACHED) {
        cache.clear();
      }
      return cache.computeIfAbsent(new ViewKey(selectors, grant, mode != null), this::merged);
    } catch (IllegalArgumentException e) {
      exchange.refuse(400, String.valueOf(e.getMessage()));
      return null;
    }
  }

  /** Returns the limit on names of a request for which {@link #at} has returned a view. */
  static NameLimit nameLimitOf(Exchange exchange) {
    String text = exchange.query(NameLimit.PARAMETER);
    try {
      return text == null ? NameLimit.NONE : NameLimit.parse(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(NameLimit.PARAMETER + " in the URL " + e.getMessage(), e);
    }
  }

  /**
   * Returns a server that the grant covers. If there is none, responds with 404 and returns null.
   */
  public static @Nullable ConfiguredServer named(
      ServerRegistry registry, String name, Exchange exchange, Grant grant) {
    ConfiguredServer server = registry.get(name);
    if (server == null || !grant.covers(server.definition())) {
      exchange.refuse(
          404,
          DidYouMean.noSuchServer(
              name, grant.among(registry).stream().map(ConfiguredServer::name).toList()));
      return null;
    }
    return server;
  }

  private @Nullable ServerView single(
      String name, TagFilter filter, Exchange exchange, Grant grant) {
    ConfiguredServer configured = named(registry, name, exchange, grant);
    if (configured != null && !filter.matches(configured.definition())) {
      exchange.refuse(
          404, "The filter in this URL hides the server " + Text.quoted(name) + ". Leave it out.");
      return null;
    }
    return configured == null
        ? null
        : new SingleServerView(
            name,
            () -> successor(configured, grant).primary(),
            !filter.equals(TagFilter.ALL) || grant.dependsOnTags(name));
  }

  /**
   * Returns the current entry with the old one's name, if the grant covers it. A stream outlives a
   * config, so the name may now belong to a server that the client must not see.
   */
  private ConfiguredServer successor(ConfiguredServer old, Grant grant) {
    ConfiguredServer current = registry.get(old.name());
    return current != null && grant.covers(current.definition()) ? current : old;
  }

  private ServerView merged(ViewKey key) {
    boolean isFiltered = !filter(key.selectors).equals(TagFilter.ALL); // Throws if it is invalid.
    return new MergedServerView(
        new Selection(key),
        oneMcpNames,
        server -> isFiltered || key.grant.dependsOnTags(server),
        key.searches ? ranker : null);
  }

  private boolean isValid(List<String> selectors) {
    try {
      filter(selectors);
      return true;
    } catch (IllegalArgumentException presetIsGone) {
      return false;
    }
  }

  private TagFilter filter(List<String> selectors) {
    return TagFilter.select(name -> selectors.get(TagFilter.SELECTORS.indexOf(name)), presets);
  }

  private final class Selection implements Supplier<List<Upstream>> {
    private final ViewKey key;
    private List<Upstream> servers = List.of();
    private int selectedInGeneration = -1;

    Selection(ViewKey key) {
      this.key = key;
    }

    @Override
    public List<Upstream> get() {
      if (selectedInGeneration != generation) {
        selectedInGeneration = generation;
        try {
          TagFilter filter = filter(key.selectors);
          servers =
              key.grant.among(registry).stream()
                  .filter(configured -> filter.matches(configured.definition()))
                  .<Upstream>map(ConfiguredServer::primary)
                  .toList();
        } catch (IllegalArgumentException presetIsGone) {
          servers = List.of();
        }
      }
      return servers;
    }
  }
}
