package io.mcpvisor.internal.protocol;

import io.mcpvisor.internal.json.Json;
import java.util.List;

/** Finds the members that a server has added to a result, such as its own {@code _meta}. */
public final class OtherMembers {
  /** Any result may have these on 2026-07-28, and mcpvisor sets them for each client. */
  private static final List<String> OF_ONE_ERA = List.of("resultType", "ttlMs", "cacheScope");

  private OtherMembers() {}

  /** Returns an object with the members that are neither {@code known} nor those of one era. */
  public static Json of(Json result, List<String> known) {
    Json meta = result.get("_meta").without(RequestMeta.SERVER_INFO);
    Json other = result.with("_meta", meta.fields().isEmpty() ? null : meta);
    for (List<String> names : List.of(known, OF_ONE_ERA)) {
      for (String name : names) {
        other = other.without(name);
      }
    }
    return other;
  }
}
