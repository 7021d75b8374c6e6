package io.mcpvisor;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Holds one session's servers by name. Thread-safe. */
final class ServerHandles {
  /** How long the calls of a replaced server get to finish. */
  private static final Duration DRAIN = Duration.ofSeconds(20);

  private final McpSession owner;

  @GuardedBy("this")
  private final Map<String, ServerHandle> byName = new LinkedHashMap<>();

  /** The handles that were replaced. Each future completes when the old process is gone. */
  @GuardedBy("this")
  private final Map<ServerHandle, CompletableFuture<Void>> draining = new HashMap<>();

  @GuardedBy("this")
  private boolean closed;

  ServerHandles(McpSession owner) {
    this.owner = owner;
  }

  /**
   * Returns the name's handle if it has this spec. Otherwise this creates a handle, which may take
   * the place of an old one only if {@code replacing} is set.
   */
  ServerHandle bind(String name, ServerSpec spec, boolean replacing) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("A server's name must not be blank.");
    }
    // This runs the user's code, so it must be outside the lock.
    List<Path> roots =
        spec.define(name, owner.options.settings).scope() == Scope.SHARED
            ? List.of()
            : owner.options.currentRoots();
    ServerHandle old;
    ServerHandle handle;
    CompletableFuture<Void> oldIsGone = new CompletableFuture<>();
    synchronized (this) {
      checkOpen();
      old = byName.get(name);
      if (old != null && (old.has(spec) || (replacing && old.tryChangeTo(spec)))) {
        return old;
      } else if (old != null && !replacing && !old.hasNeverWorked()) {
        throw new McpException.NameInUse(name);
      }
      handle = new ServerHandle(name, spec, roots, owner);
      if (old != null) {
        draining.put(old, oldIsGone);
        handle.succeed(old);
        handle.startAfter(predecessorsGone(name));
      }
      byName.put(name, handle);
    }
    if (old != null) {
      owner
          .runtime
          .within(DRAIN, old.whenQuiet())
          .thenCompose(quiet -> old.release())
          .thenRunAsync(() -> forget(old), owner.runtime.threads);
    }
    return handle;
  }

  synchronized ServerHandle get(String name) {
    checkOpen();
    ServerHandle handle = byName.get(name);
    if (handle == null) {
      throw new IllegalArgumentException(
          "This session has no server "
              + Text.quoted(name)
              + "."
              + DidYouMean.hint(name, byName.keySet())
              + " Connect it first.");
    }
    return handle;
  }

  synchronized List<ServerHandle> all() {
    return List.copyOf(byName.values());
  }

  CompletableFuture<Void> remove(String name) {
    List<ServerHandle> named;
    CompletableFuture<Void> earlier;
    synchronized (this) {
      named =
          Stream.concat(
                  Stream.ofNullable(byName.remove(name)),
                  draining.keySet().stream().filter(old -> old.name.equals(name)))
              .toList();
      earlier = predecessorsGone(name);
    }
    return named.stream().map(ServerHandle::release).reduce(earlier, CompletableFuture::allOf);
  }

  void close() {
    List<ServerHandle> all;
    synchronized (this) {
      closed = true;
      all = Stream.concat(byName.values().stream(), draining.keySet().stream()).toList();
      byName.clear();
    }
    all.forEach(ServerHandle::release);
  }

  @GuardedBy("this")
  private CompletableFuture<Void> predecessorsGone(String name) {
    return CompletableFuture.allOf(
        draining.entrySet().stream()
            .filter(old -> old.getKey().name.equals(name))
            .map(Map.Entry::getValue)
            .toArray(CompletableFuture<?>[]::new));
  }

  private void forget(ServerHandle old) {
    CompletableFuture<Void> gone;
    synchronized (this) {
      gone = requireNonNull(draining.remove(old));
    }
    gone.complete(null);
  }

  @GuardedBy("this")
  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The session is closed.");
    }
  }
}
