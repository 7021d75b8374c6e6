package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.catalog.Greeting;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.wire.Product;
import io.mcpvisor.internal.wire.Revision;
import java.util.List;
import java.util.function.Supplier;

/** One server as it is. Every name goes to it unchanged, listed or not. */
public record SingleView(String name, Supplier<Supervisor> source) implements View {
  /** The one that serves now, since a config may replace it. */
  public Supervisor server() {
    return source.get();
  }

  @Override
  public String nameOf(Supervisor own) {
    return name;
  }

  @Override
  public List<Supervisor> servers() {
    return List.of(server());
  }

  @Override
  public Greeting greeting() {
    Greeting own = server().catalog().greeting();
    if (own == null) {
      return new Greeting(Revision.LATEST, Offer.of(servers()), Product.INFO, "");
    }
    Json experimental = own.capabilities().get("experimental");
    Json capabilities =
        Offer.of(servers()).with("experimental", experimental.isObject() ? experimental : null);
    return new Greeting(Revision.LATEST, capabilities, serverInfo(), own.instructions());
  }

  @Override
  public Json serverInfo() {
    Greeting own = server().catalog().greeting();
    Json info = own == null ? Json.MISSING : own.serverInfo();
    return info.get("name").isString() && info.get("version").isString() ? info : Product.INFO;
  }

  @Override
  public List<Json> entries(Listing listing) {
    return List.copyOf(server().catalog().entries(listing).values());
  }

  @Override
  public Route route(Listing listing, String name) {
    return new Route(server(), name);
  }

  @Override
  public List<Supervisor> suspects(String name) {
    return servers();
  }

  @Override
  public Whereabouts locate(String uri) {
    return Whereabouts.at(servers(), uri);
  }

  @Override
  public String expose(Supervisor owner, String uri) {
    return uri;
  }
}
