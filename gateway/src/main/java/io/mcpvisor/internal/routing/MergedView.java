package io.mcpvisor.internal.routing;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.supervision.Supervisor;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Many servers as one, with each name behind its server's. */
public final class MergedView implements View {
  private final Map<Supervisor, Names> names = new LinkedHashMap<>();
  private final List<Supervisor> enabled;
  private final Map<Listing, Table> tables = new EnumMap<>(Listing.class);

  public MergedView(List<Supervisor> all) {
    List<String> serverNames = all.stream().map(Supervisor::name).toList();
    all.forEach(server -> names.put(server, new Names(server.name(), serverNames)));
    this.enabled =
        all.stream().filter(server -> server.status().state() != ServerState.DISABLED).toList();
  }

  @Override
  public List<Supervisor> servers() {
    return enabled;
  }

  @Override
  public List<Json> entries(Listing listing) {
    return table(listing).entries();
  }

  @Override
  public @Nullable Route route(Listing listing, String name) {
    return table(listing).routes().get(name);
  }

  @Override
  public List<Supervisor> suspects(String name) {
    return names.entrySet().stream()
        .filter(entry -> entry.getValue().couldExpose(name))
        .map(Map.Entry::getKey)
        .toList();
  }

  @Override
  public void invalidate(Listing listing) {
    tables.remove(listing);
  }

  private Table table(Listing listing) {
    return tables.computeIfAbsent(
        listing,
        unused -> Table.ofNamed(listing, enabled, server -> requireNonNull(names.get(server))));
  }
}
