package io.mcpvisor.internal.registry;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The latest catalogs of a server's instances, by the {@link Catalog#client} that each was made
 * for. A server may list other tools for a client with other capabilities.
 */
final class CatalogsByClient {
  private static final int MAX_CATALOGS = 8;

  /** The oldest comes first. */
  private final Map<Json, Catalog> catalogs = new LinkedHashMap<>(0);

  void add(Catalog catalog) {
    catalogs.put(catalog.client(), catalog);
    if (catalogs.size() > MAX_CATALOGS) {
      catalogs.remove(catalogs.keySet().iterator().next());
    }
  }

  /**
   * Returns a client's catalog. {@code last} is the newest, which an earlier run may have saved.
   */
  Catalog find(Json client, Catalog last) {
    return last.client().isMissing() || last.client().equals(client)
        ? last
        : catalogs.getOrDefault(client, Catalog.UNKNOWN);
  }
}
