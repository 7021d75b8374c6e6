package io.mcpvisor.internal.routing;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Greeting;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.Product;
import io.mcpvisor.internal.wire.Revision;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Many servers as one, with each name behind its server's. */
public final class MergedView implements View {
  private final Map<Supervisor, Names> names = new LinkedHashMap<>();
  private final List<Supervisor> enabled;
  private final Map<Listing, Table> tables = new EnumMap<>(Listing.class);

  private final Resources resources;

  public MergedView(List<Supervisor> all) {
    List<String> serverNames = all.stream().map(Supervisor::name).toList();
    all.forEach(server -> names.put(server, new Names(server.name(), serverNames)));
    this.enabled =
        all.stream().filter(server -> server.status().state() != ServerState.DISABLED).toList();
    this.resources = new Resources(enabled);
  }

  @Override
  public List<Supervisor> servers() {
    return enabled;
  }

  @Override
  public Greeting greeting() {
    StringJoiner instructions = new StringJoiner("\n\n");
    for (Supervisor server : enabled) {
      Greeting own = server.catalog().greeting();
      if (own != null && !own.instructions().isBlank()) {
        instructions.add(
            "# The server "
                + Text.quoted(server.name())
                + ", whose tools and prompts have its name in front\n\n"
                + own.instructions());
      }
    }
    return new Greeting(
        Revision.LATEST,
        Offer.of(enabled).with("tools", Offer.ANNOUNCED),
        serverInfo(),
        instructions.toString());
  }

  @Override
  public Json serverInfo() {
    return Product.INFO;
  }

  @Override
  public List<Json> entries(Listing listing) {
    return listing == Listing.TOOLS || listing == Listing.PROMPTS
        ? table(listing).entries()
        : resources.entries(listing);
  }

  @Override
  public Whereabouts locate(String uri) {
    return resources.locate(uri);
  }

  @Override
  public String expose(Supervisor server, String uri) {
    return resources.expose(server, uri);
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
    resources.invalidate();
  }

  private Table table(Listing listing) {
    return tables.computeIfAbsent(
        listing,
        unused -> Table.ofNamed(listing, enabled, server -> requireNonNull(names.get(server))));
  }
}
