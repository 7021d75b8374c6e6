package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a server offers: its handshake and its lists. A catalog outlives the server's processes, and
 * is saved between runs.
 *
 * @param lists each list's entries by key, in the server's order; a list that has not been read yet
 *     is absent
 */
public record Catalog(
    @Nullable HandshakeResult handshakeResult, Map<ListKind, Map<String, Json>> lists) {
  public static final Catalog UNKNOWN = new Catalog(null, Map.of());

  public boolean knows(ListKind kind) {
    return lists.containsKey(kind);
  }

  public Map<String, Json> entries(ListKind kind) {
    return lists.getOrDefault(kind, Map.of());
  }

  /** Returns a tool's definition, or {@link Json#MISSING} if the tool is not listed. */
  public Json tool(String name) {
    return entries(ListKind.TOOLS).getOrDefault(name, Json.MISSING);
  }

  public boolean offers(String capability) {
    return handshakeResult != null && handshakeResult.offers(capability);
  }

  public boolean offers(String capability, String feature) {
    return handshakeResult != null && handshakeResult.offers(capability, feature);
  }

  public Catalog with(HandshakeResult changed) {
    return new Catalog(changed, lists);
  }

  public Catalog with(ListKind kind, Map<String, Json> entries) {
    Map<ListKind, Map<String, Json>> changed = new EnumMap<>(ListKind.class);
    changed.putAll(lists);
    changed.put(kind, Collections.unmodifiableMap(entries));
    return new Catalog(handshakeResult, Collections.unmodifiableMap(changed));
  }

  public Catalog without(ListKind kind) {
    Map<ListKind, Map<String, Json>> others = new EnumMap<>(ListKind.class);
    others.putAll(lists);
    others.remove(kind);
    return new Catalog(handshakeResult, Collections.unmodifiableMap(others));
  }

  /** Returns the {@link HandshakeResult#client} that this catalog was made for, or missing. */
  public Json client() {
    return handshakeResult == null ? Json.MISSING : handshakeResult.client();
  }

  /**
   * Returns the part that is the same for every process of a server. Resources may differ from one
   * process to another.
   */
  public Catalog withoutResources() {
    return offers("resources") ? without(ListKind.RESOURCES).without(ListKind.TEMPLATES) : this;
  }

  public Json toJson() {
    Json json = handshakeResult == null ? Json.EMPTY_OBJECT : handshakeResult.toJson();
    for (ListKind kind : lists.keySet()) {
      json = json.with(kind.field(), entries(kind).values());
    }
    return json;
  }

  public static Catalog fromJson(Json json) {
    HandshakeResult handshake = HandshakeResult.fromJson(json);
    if (handshake == null) {
      return UNKNOWN;
    }
    Catalog catalog = UNKNOWN.with(handshake);
    for (ListKind kind : ListKind.ALL) {
      if (json.get(kind.field()).isArray()) {
        Map<String, Json> entries = new LinkedHashMap<>();
        for (Json saved : json.get(kind.field()).items()) {
          Json entry = ListEntryValidator.repair(kind, saved);
          if (ListEntryValidator.problem(kind, entry) == null) {
            entries.put(entry.get(kind.key()).text(), StrictClients.fit(kind, entry, part -> {}));
          }
        }
        catalog = catalog.with(kind, entries);
      }
    }
    return catalog;
  }
}
