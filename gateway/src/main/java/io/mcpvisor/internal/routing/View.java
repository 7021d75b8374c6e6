package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.supervision.Supervisor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The servers behind one URL, as one server. */
public sealed interface View permits MergedView {
  /** The enabled servers. */
  List<Supervisor> servers();

  List<Json> entries(Listing listing);

  /** Where a tool's or a prompt's name leads; null if nowhere. */
  @Nullable Route route(Listing listing, String name);

  /** The servers, disabled ones too, that a name which leads nowhere seems to be meant for. */
  List<Supervisor> suspects(String name);

  /** Forgets what it has worked out from the catalogs. */
  void invalidate(Listing listing);
}
