package io.mcpvisor.internal.pool;

import io.mcpvisor.internal.supervision.Supervisor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** A hold on a server. Its process is stopped when the last hold on it is released. */
public final class Lease {
  private final Supervisor server;
  private final Supplier<CompletableFuture<Void>> release;
  private final AtomicBoolean released = new AtomicBoolean();

  Lease(Supervisor server, Supplier<CompletableFuture<Void>> release) {
    this.server = server;
    this.release = release;
  }

  public Supervisor server() {
    return server;
  }

  /** Returns at once. Completes when the process is gone, or at once if others still hold it. */
  public CompletableFuture<Void> release() {
    return released.getAndSet(true) ? CompletableFuture.completedFuture(null) : release.get();
  }
}
