package io.mcpvisor.internal.routing;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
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
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Many servers as one, with each name behind its server's. It follows its source and the servers'
 * catalogs by itself, so a view that a client holds is never stale.
 */
public final class MergedView implements View {
  private final Supplier<List<Supervisor>> source;
  private final boolean oneMcpNames;
  private final Resources resources = new Resources();
  private final Map<Supervisor, Names> names = new LinkedHashMap<>();
  private final Map<Listing, Table> tables = new EnumMap<>(Listing.class);
  private List<Supervisor> all = List.of();
  private List<Supervisor> enabled = List.of();

  /** Those that the tables were made from, in the order of {@link #enabled}. */
  private List<Catalog> catalogs = List.of();

  /** {@code source} gives the servers, disabled ones too. */
  public MergedView(Supplier<List<Supervisor>> source, boolean oneMcpNames) {
    this.source = source;
    this.oneMcpNames = oneMcpNames;
  }

  /** A view like this one, with another process in the place of some. */
  public MergedView with(UnaryOperator<Supervisor> own) {
    return new MergedView(() -> source.get().stream().map(own).toList(), oneMcpNames);
  }

  @Override
  public List<Supervisor> servers() {
    refresh();
    return enabled;
  }

  @Override
  public Greeting greeting() {
    StringJoiner instructions = new StringJoiner("\n\n");
    for (Supervisor server : servers()) {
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
    refresh();
    return listing == Listing.TOOLS || listing == Listing.PROMPTS
        ? table(listing).entries()
        : resources.entries(listing);
  }

  @Override
  public Whereabouts locate(String uri) {
    refresh();
    return resources.locate(uri);
  }

  @Override
  public String expose(Supervisor server, String uri) {
    refresh();
    return resources.expose(server, uri);
  }

  @Override
  public @Nullable Route route(Listing listing, String name) {
    refresh();
    return table(listing).routes().get(name);
  }

  @Override
  public List<Supervisor> suspects(String name) {
    refresh();
    return names.entrySet().stream()
        .filter(entry -> entry.getValue().couldExpose(name))
        .map(Map.Entry::getKey)
        .toList();
  }

  private void refresh() {
    List<Supervisor> current = source.get();
    if (!current.equals(all)) {
      all = current;
      enabled =
          all.stream().filter(server -> server.status().state() != ServerState.DISABLED).toList();
      List<String> serverNames = all.stream().map(Supervisor::name).toList();
      names.clear();
      all.forEach(server -> names.put(server, new Names(server.name(), serverNames)));
    } else if (catalogsAreCurrent()) {
      return;
    }
    catalogs = enabled.stream().map(Supervisor::catalog).toList();
    tables.clear();
    resources.reset(enabled);
  }

  @SuppressWarnings("ReferenceEquality") // A catalog that changes is a new object.
  private boolean catalogsAreCurrent() {
    for (int i = 0; i < enabled.size(); i++) {
      if (enabled.get(i).catalog() != catalogs.get(i)) {
        return false;
      }
    }
    return true;
  }

  private Table table(Listing listing) {
    return tables.computeIfAbsent(
        listing,
        unused ->
            Table.ofNamed(
                listing, enabled, server -> requireNonNull(names.get(server)), oneMcpNames));
  }
}
