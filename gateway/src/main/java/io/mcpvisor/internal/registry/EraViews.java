package io.mcpvisor.internal.registry;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives a client the view in which each remote server is spoken to in that client's era; see {@link
 * ConfiguredServer#sharedWith}. It does nothing until clients of both eras have come.
 */
final class EraViews {
  /** Past this number the views are dropped. Building them again costs only time. */
  private static final int MAX_VIEWS = 256;

  private record ViewOfEra(ServerView common, boolean stateless) {}

  private final ServerRegistry registry;
  private final Map<ViewOfEra, ServerView> views = new HashMap<>();
  private boolean anyMaySplit;

  /** Whether the first client was stateless; null until one has come. */
  private @Nullable Boolean firstIsStateless;

  private boolean hasBothEras;

  EraViews(ServerRegistry registry) {
    this.registry = registry;
  }

  void configChanged() {
    anyMaySplit = registry.all().stream().anyMatch(ConfiguredServer::maySplitByEra);
  }

  ServerView viewFor(ServerView common, boolean stateless) {
    if (firstIsStateless == null) {
      firstIsStateless = stateless;
    }
    hasBothEras |= firstIsStateless != stateless;
    if (!anyMaySplit || !hasBothEras) {
      return common;
    } else if (common instanceof SingleServerView) {
      return common.with(primary -> supervisorOf(primary, stateless));
    } else if (views.size() >= MAX_VIEWS) {
      views.clear();
    }
    return views.computeIfAbsent(
        new ViewOfEra(common, stateless),
        unused -> common.with(primary -> supervisorOf(primary, stateless)));
  }

  private Upstream supervisorOf(Upstream primary, boolean stateless) {
    ConfiguredServer configured = registry.get(primary.name());
    return configured == null || configured.primary() != primary
        ? primary
        : configured.sharedWith(stateless);
  }
}
