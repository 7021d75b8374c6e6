package io.mcpvisor.internal.attach;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.bridge.BridgedServer;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.registry.ClientOrigin;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One attached entry, as the status and the log show it. Thread-safe. */
final class Attachment implements MonitoredServer {
  private final String name;
  private final EntryIdentity identity;
  private final BridgedServer server;

  /**
   * Completes when the entry has left and its server is gone, unless other entries share that
   * server.
   */
  final CompletableFuture<Void> gone = new CompletableFuture<>();

  private volatile ClientOrigin origin;
  private volatile boolean leaving;

  Attachment(String name, ClientOrigin origin, EntryIdentity identity, BridgedServer server) {
    this.name = name;
    this.origin = origin;
    this.identity = identity;
    this.server = server;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public ClientOrigin origin() {
    return origin;
  }

  @Override
  public Settings settings() {
    return identity
        .settings()
        .with(Setting.SCOPE, server.isShared() ? Scope.SHARED : Scope.SESSION);
  }

  @Override
  public Status status() {
    return server.supervisor().status().named(name);
  }

  @Override
  public List<Status> statuses() {
    return List.of(status());
  }

  @Override
  public Catalog catalog() {
    return server.supervisor().catalog();
  }

  @Override
  public Catalog wholeCatalog() {
    return server.supervisor().wholeCatalog();
  }

  @Override
  public long processes() {
    return MonitoredServer.hasInstance(status()) ? 1 : 0;
  }

  @Override
  public CompletableFuture<Status> restart() {
    return server.hasClient()
        ? server.supervisor().restart().thenApply(status -> status.named(name))
        : CompletableFuture.completedFuture(status());
  }

  @Override
  public Object processKey() {
    return server;
  }

  EntryIdentity identity() {
    return identity;
  }

  BridgedServer server() {
    return server;
  }

  void setClient(String client) {
    origin = new ClientOrigin(origin.id(), client, origin.folder());
  }

  boolean isLeaving() {
    return leaving;
  }

  void setLeaving() {
    leaving = true;
  }
}
