package io.mcpvisor.internal.pool;

import io.mcpvisor.internal.supervision.Supervisor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** A hold on a server. Its process is stopped when the last hold on it is released. */
public final class Lease {
  private final Supervisor server;
  private final boolean first;
  private final Supplier<CompletableFuture<Void>> release;
  private final AtomicBoolean released = new AtomicBoolean();
  private final CompletableFuture<Void> gone = new CompletableFuture<>();

  Lease(Supervisor server, boolean first, Supplier<CompletableFuture<Void>> release) {
    this.server = server;
    this.first = first;
    this.release = release;
  }

  public Supervisor server() {
    return server;
  }

  /** Whether nobody held the server before. */
  public boolean isFirst() {
    return first;
  }

  /** Returns at once. Completes when the process is gone, or at once if others still hold it. */
  public CompletableFuture<Void> release() {
    if (!released.getAndSet(true)) {
      release.get().thenRun(() -> gone.complete(null));
    }
    return gone.copy();
  }
}
