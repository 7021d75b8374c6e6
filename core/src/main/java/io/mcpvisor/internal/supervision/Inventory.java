package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Greeting;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Message;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a server's catalog across its processes, and tells the observer of real changes only. */
final class Inventory implements ListReader.Owner {
  private final Context context;
  private final Consumer<Set<Listing>> onChange;
  private final Map<Listing, ListReader> readers = new EnumMap<>(Listing.class);
  private Runnable onToolsRead = () -> {};
  private volatile Catalog catalog;

  Inventory(Context context, Catalog saved, Consumer<Set<Listing>> onChange) {
    this.context = context;
    this.catalog = saved;
    this.onChange = onChange;
  }

  /** For any thread. */
  Catalog catalog() {
    return catalog;
  }

  /** Reads every list that a new process offers. */
  void attach(Peer peer, Runnable onToolsRead) {
    this.onToolsRead = onToolsRead;
    Greeting greeting = peer.greeting();
    if (Listing.ALL.stream().noneMatch(listing -> greeting.offers(listing.capability()))) {
      // It would be of no use if that were true, and some servers forget to declare their tools.
      greet(greeting.withCapabilities(greeting.capabilities().with("tools", Json.EMPTY_OBJECT)));
    } else {
      greet(greeting);
    }
    for (Listing listing : Listing.ALL) {
      if (catalog.offers(listing.capability())) {
        ListReader reader = new ListReader(context, peer, listing, this);
        readers.put(listing, reader);
        reader.invalidate();
      } else {
        read(listing, Map.of());
      }
    }
  }

  void detach() {
    onToolsRead = () -> {};
    readers.values().forEach(ListReader::stop);
    readers.clear();
  }

  /** Takes any notification, and acts on those that say that a list has changed. */
  void notified(Message notification) {
    readers.forEach(
        (listing, reader) -> {
          if (notification.is(listing.changeNotification())) {
            reader.invalidate();
          }
        });
  }

  void freshen(Listing listing, CompletableFuture<Void> done) {
    ListReader reader = readers.get(listing);
    if (reader == null) {
      done.complete(null);
    } else {
      reader.freshen(done);
    }
  }

  /** The server claimed a capability, or one feature of it, and then had no such method. */
  void withdraw(String capability, @Nullable String feature) {
    Greeting greeting = catalog.greeting();
    if (greeting != null
        && (feature == null ? greeting.offers(capability) : greeting.offers(capability, feature))) {
      context.warn(
          "it declared "
              + capability
              + (feature == null ? "" : "." + feature)
              + " but refuses it; all else stays in use");
      greet(
          greeting.withCapabilities(
              greeting
                  .capabilities()
                  .update(
                      capability, own -> feature == null ? Json.MISSING : own.without(feature))));
    }
  }

  @Override
  public void read(Listing listing, Map<String, Json> entries) {
    // Maps are equal in any order, so a server that shuffles its list changes nothing.
    boolean differs = !entries.equals(catalog.entries(listing));
    if (differs || !catalog.knows(listing)) {
      catalog = catalog.with(listing, entries);
      onChange.accept(differs ? Set.of(listing) : Set.of());
    }
    if (listing == Listing.TOOLS) {
      onToolsRead.run();
    }
  }

  @Override
  public void refused(Listing listing) {
    // A server may have resources without templates, or templates alone.
    if (listing == Listing.TOOLS || listing == Listing.PROMPTS) {
      withdraw(listing.capability(), null);
    }
    read(listing, Map.of());
  }

  @Override
  public void failed(Listing listing) {
    read(listing, catalog.entries(listing));
  }

  private void greet(Greeting greeting) {
    if (!greeting.equals(catalog.greeting())) {
      catalog = catalog.with(greeting);
      onChange.accept(Set.of());
    }
  }
}
