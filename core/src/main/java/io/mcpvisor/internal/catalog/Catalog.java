package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Revision;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a server. It outlives the server's processes, and is saved between runs.
 *
 * @param lists entries by their key, in the server's order; a list not read yet is absent
 */
public record Catalog(@Nullable Greeting greeting, Map<Listing, Map<String, Json>> lists) {
  public static final Catalog UNKNOWN = new Catalog(null, Map.of());

  public boolean knows(Listing listing) {
    return lists.containsKey(listing);
  }

  public Map<String, Json> entries(Listing listing) {
    return lists.getOrDefault(listing, Map.of());
  }

  /** {@link Json#MISSING} if it is not listed. */
  public Json tool(String name) {
    return entries(Listing.TOOLS).getOrDefault(name, Json.MISSING);
  }

  public boolean offers(String capability) {
    return greeting != null && greeting.offers(capability);
  }

  public boolean offers(String capability, String feature) {
    return greeting != null && greeting.offers(capability, feature);
  }

  public Catalog with(Greeting changed) {
    return new Catalog(changed, lists);
  }

  public Catalog with(Listing listing, Map<String, Json> entries) {
    Map<Listing, Map<String, Json>> changed = new EnumMap<>(Listing.class);
    changed.putAll(lists);
    changed.put(listing, Collections.unmodifiableMap(entries));
    return new Catalog(greeting, Collections.unmodifiableMap(changed));
  }

  /** What holds for every process of a server, whoever it works for. */
  public Catalog withoutResources() {
    Map<Listing, Map<String, Json>> common = new EnumMap<>(Listing.class);
    common.putAll(lists);
    if (offers("resources")) {
      common.keySet().removeAll(Set.of(Listing.RESOURCES, Listing.TEMPLATES));
    }
    return new Catalog(greeting, Collections.unmodifiableMap(common));
  }

  public Json toJson() {
    Json json = Json.EMPTY_OBJECT;
    if (greeting != null) {
      json =
          json.with("revision", greeting.revision().date())
              .with("capabilities", greeting.capabilities())
              .with("serverInfo", greeting.serverInfo())
              .with("instructions", greeting.instructions());
    }
    for (Listing listing : lists.keySet()) {
      json = json.with(listing.field(), entries(listing).values());
    }
    return json;
  }

  public static Catalog fromJson(Json json) {
    Revision revision = Revision.of(json.get("revision").text());
    if (revision == null) {
      return UNKNOWN;
    }
    Catalog catalog =
        UNKNOWN.with(
            new Greeting(
                revision,
                json.get("capabilities"),
                json.get("serverInfo"),
                json.get("instructions").text()));
    for (Listing listing : Listing.ALL) {
      if (json.get(listing.field()).isArray()) {
        Map<String, Json> entries = new LinkedHashMap<>();
        for (Json saved : json.get(listing.field()).items()) {
          Json entry = EntryShape.repair(listing, saved);
          if (EntryShape.problem(listing, entry) == null) {
            entries.put(entry.get(listing.key()).text(), entry);
          }
        }
        catalog = catalog.with(listing, entries);
      }
    }
    return catalog;
  }
}
