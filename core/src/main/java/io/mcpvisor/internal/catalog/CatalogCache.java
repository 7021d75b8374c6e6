package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.client.Subscriptions;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.transport.FailureCause;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a server's catalog across its processes, and reports real changes. The <i>whole</i> catalog
 * is what the server offers. The <i>shown</i> catalog is what clients see after the {@link Pins}
 * and the {@link ToolFilter}.
 */
public final class CatalogCache implements ListFetcher.Listener, Subscriptions.Listener {
  private final ServerContext context;
  private final Pins pins;
  private final Consumer<Set<ListKind>> onChange;
  private final Map<ListKind, ListFetcher> fetchers = new EnumMap<>(ListKind.class);
  private final Map<ListKind, ListDetails> details = new ConcurrentHashMap<>();
  private final Map<ListKind, FailureCause> problems = new ConcurrentHashMap<>();
  private final Set<ListKind> refused = EnumSet.noneOf(ListKind.class);
  private final Map<ListKind, CompletableFuture<Void>> firstReadings =
      new EnumMap<>(ListKind.class);

  /** The lists whose change the server has announced in a subscription, and that are being read. */
  private final Set<ListKind> announced = EnumSet.noneOf(ListKind.class);

  private boolean notifiesBySubscription;
  private Runnable onToolsRead = () -> {};
  private Map<String, Json> currentTools = Map.of();
  private volatile Catalog catalog;
  private volatile Catalog shown;

  public CatalogCache(
      ServerContext context, Catalog saved, Pins pins, Consumer<Set<ListKind>> onChange) {
    this.pins = pins;
    this.context = context;
    this.catalog = saved;
    this.shown = show(saved);
    this.onChange = onChange;
  }

  /** Returns the whole catalog. Thread-safe. */
  public Catalog catalog() {
    return catalog;
  }

  /**
   * Returns the whole catalog without the lists that are empty only because their reading has
   * failed. Thread-safe.
   */
  public Catalog withoutFailedLists() {
    Catalog rest = catalog;
    for (ListKind kind : problems.keySet()) {
      rest = rest.entries(kind).isEmpty() ? rest.without(kind) : rest;
    }
    return rest;
  }

  /** Returns the shown catalog. Thread-safe. */
  public Catalog shown() {
    return shown;
  }

  /** Applies the settings to the catalog, and reports which lists have changed for clients. */
  public void publish() {
    Catalog before = shown;
    shown = show(catalog);
    onChange.accept(
        ListKind.ALL.stream()
            .filter(kind -> !shown.entries(kind).equals(before.entries(kind)))
            .collect(Collectors.toSet()));
  }

  /** Tells clients to list the tools again, because a pin or a rule has changed. */
  public void relist() {
    publish();
    onChange.accept(Set.of(ListKind.TOOLS));
  }

  /** Reads every list that a new process offers. */
  public void attach(InitializedConnection connection, Runnable onToolsRead) {
    this.onToolsRead = onToolsRead;
    this.notifiesBySubscription = connection.notifiesBySubscription();
    setHandshakeResult(connection.handshakeResult().withAssumedCapabilities());
    for (ListKind kind : ListKind.ALL) {
      if (catalog.offers(kind.capability())) {
        ListFetcher fetcher = new ListFetcher(context, connection, kind, this);
        fetchers.put(kind, fetcher);
        fetcher.invalidate();
      } else {
        read(kind, Map.of());
      }
    }
  }

  /** Returns a tool as the running process has listed it, or else {@link Json#MISSING}. */
  public Json currentTool(String name) {
    return currentTools.getOrDefault(name, Json.MISSING);
  }

  public void detach() {
    pins.forget(this);
    if (!problems.isEmpty()) {
      // The next request for such a list must start the server, and not find the list empty.
      catalog = withoutFailedLists();
      shown = show(catalog);
    }
    problems.clear();
    currentTools = Map.of();
    onToolsRead = () -> {};
    fetchers.values().forEach(ListFetcher::stop);
    fetchers.clear();
    refused.clear();
    announced.clear();
  }

  /** Reads a list again if the notification says that it has changed. */
  public void notified(Message notification) {
    fetchers.forEach(
        (kind, fetcher) -> {
          if (notification.is(kind.changeNotification())) {
            if (notifiesBySubscription) {
              announced.add(kind);
            }
            fetcher.invalidate();
          }
        });
  }

  public void freshen(ListKind kind, CompletableFuture<Void> done) {
    ListFetcher fetcher = fetchers.get(kind);
    if (fetcher == null) {
      done.complete(null);
    } else {
      fetcher.freshen(done);
    }
  }

  /** Does what {@link #freshen} does, and also waits for a change that the server has announced. */
  public void settle(ListKind kind, CompletableFuture<Void> done) {
    ListFetcher fetcher = fetchers.get(kind);
    if (fetcher == null) {
      done.complete(null);
    } else {
      fetcher.settle(done);
    }
  }

  /** Returns why the running process's last reading of a list has failed, or null. Thread-safe. */
  public @Nullable FailureCause problem(ListKind kind) {
    return problems.get(kind);
  }

  @Override
  public void invalidateAll() {
    fetchers.values().forEach(ListFetcher::invalidate);
  }

  /** Completes {@code known} when the list has been read for the first time. */
  public void whenKnown(ListKind kind, CompletableFuture<Void> known) {
    if (catalog.knows(kind)) {
      known.complete(null);
    } else {
      firstReadings
          .computeIfAbsent(kind, unused -> new CompletableFuture<>())
          .thenRun(() -> known.complete(null));
    }
  }

  /** Adopts the catalog of another process of the same server. */
  public void remember(Catalog known) {
    if (!known.equals(catalog)) {
      catalog = known;
      publish();
    }
  }

  /** Ends the waits for lists, because no list will be read again. */
  public void close() {
    firstReadings.values().forEach(reading -> reading.complete(null));
  }

  /** Returns what the last reading of a list had beside its entries. Thread-safe. */
  public ListDetails details(ListKind kind) {
    return details.getOrDefault(kind, ListDetails.NONE);
  }

  /** Updates the catalog if a reply refuses something that the catalog offers. */
  @Override
  public void noteRefusal(String method, Message reply) {
    if (!reply.isError()) {
      return;
    } else if (reply.errorCode() == ErrorCode.HEADER_MISMATCH) {
      invalidateAll(); // A tool's schema has changed without a notification.
    } else if (reply.errorCode() == ErrorCode.METHOD_NOT_FOUND) {
      switch (method) {
        case "completion/complete" -> withdraw("completions", null);
        case "logging/setLevel" -> withdraw("logging", null);
        case "resources/subscribe" -> withdraw("resources", "subscribe");
        default -> {}
      }
    }
  }

  private void withdraw(String capability, @Nullable String feature) {
    HandshakeResult handshakeResult = catalog.handshakeResult();
    if (handshakeResult != null
        && (feature == null
            ? handshakeResult.offers(capability)
            : handshakeResult.offers(capability, feature))) {
      context.warn(
          "it declared "
              + capability
              + (feature == null ? "" : "." + feature)
              + " but refuses it; all else stays in use");
      setHandshakeResult(
          handshakeResult.withCapabilities(
              handshakeResult
                  .capabilities()
                  .update(
                      capability, own -> feature == null ? Json.MISSING : own.without(feature))));
    }
  }

  @Override
  public void read(ListKind kind, Map<String, Json> entries, ListDetails latest) {
    details.put(kind, latest);
    problems.remove(kind);
    if (kind == ListKind.TOOLS) {
      currentTools = entries;
    }
    read(kind, entries);
  }

  private void read(ListKind kind, Map<String, Json> entries) {
    // Map equality ignores order, so a list that is only reordered has not changed.
    boolean differs = !entries.equals(catalog.entries(kind));
    boolean wasAnnounced = announced.remove(kind);
    if (kind == ListKind.TOOLS) {
      pins.observe(this, context.server(), catalog.with(kind, entries));
    }
    if (differs || !catalog.knows(kind)) {
      catalog = catalog.with(kind, entries);
      publish();
    } else if (wasAnnounced) {
      onChange.accept(
          Set.of(
              kind)); // Older servers announce without cause, but a subscriber has asked for this.
    }
    Optional.ofNullable(firstReadings.remove(kind)).ifPresent(reading -> reading.complete(null));
    if (kind == ListKind.TOOLS) {
      onToolsRead.run();
    }
  }

  @Override
  public void refused(ListKind kind) {
    // A server may have resources without templates, or templates alone.
    refused.add(kind);
    if (ListKind.ALL.stream()
        .filter(other -> other.capability().equals(kind.capability()))
        .allMatch(refused::contains)) {
      withdraw(kind.capability(), null);
    }
    read(kind, Map.of());
  }

  @Override
  public void failed(ListKind kind, Map<String, Json> part, FailureCause cause) {
    problems.put(kind, cause);
    // Keep the old, complete list, unless the incomplete new one is longer.
    Map<String, Json> old = catalog.entries(kind);
    read(kind, part.size() > old.size() ? part : old);
  }

  private Catalog show(Catalog whole) {
    return new ToolFilter(context.server()).apply(pins.review(context.server(), whole));
  }

  private void setHandshakeResult(HandshakeResult handshakeResult) {
    if (!handshakeResult.equals(catalog.handshakeResult())) {
      catalog = catalog.with(handshakeResult);
      publish();
    }
  }
}
