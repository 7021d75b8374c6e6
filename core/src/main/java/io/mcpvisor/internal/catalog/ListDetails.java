package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.json.Json;

/**
 * What the last reading of a list had beside its entries. It is not saved with the catalog, since
 * it may differ at each reading.
 *
 * @param ttlMillis how long the server lets the list be cached, or zero if it does not say
 * @param otherMembers an object with the members of the result that mcpvisor does not know
 */
public record ListDetails(long ttlMillis, Json otherMembers) {
  public static final ListDetails NONE = new ListDetails(0, Json.EMPTY_OBJECT);
}
