package io.mcpvisor;

import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The names of one session. Thread-safe. */
final class Bindings {
  /** How long the calls of a replaced server get to finish. */
  private static final Duration DRAIN = Duration.ofSeconds(20);

  private final McpSession owner;

  // Guarded by this.
  private final Map<String, Binding> byName = new LinkedHashMap<>();
  private final Set<Binding> draining = new HashSet<>();
  private boolean closed;

  Bindings(McpSession owner) {
    this.owner = owner;
  }

  /**
   * The name's binding if it has this spec, and else a new one, where {@code replacing} allows it.
   */
  Binding bind(String name, ServerSpec spec, boolean replacing) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("A server's name must not be blank.");
    }
    // Outside the lock, as it runs the user's code.
    List<Path> roots =
        spec.named(name).scope() == Scope.SHARED ? List.of() : owner.options.currentRoots();
    Binding old;
    Binding binding;
    CompletableFuture<Void> oldIsGone = new CompletableFuture<>();
    synchronized (this) {
      checkOpen();
      old = byName.get(name);
      if (old != null && old.spec.equals(spec)) {
        return old;
      } else if (old != null && !replacing) {
        throw new McpException.NameInUse(name);
      }
      binding = new Binding(name, spec, roots, owner);
      if (old != null) {
        binding.server().startAfter(oldIsGone);
        draining.add(old);
      }
      byName.put(name, binding);
    }
    if (old != null) {
      owner
          .host
          .within(DRAIN, old.whenQuiet())
          .thenCompose(quiet -> retire(old))
          .thenRun(() -> oldIsGone.complete(null));
    }
    return binding;
  }

  synchronized Binding get(String name) {
    checkOpen();
    Binding binding = byName.get(name);
    if (binding == null) {
      throw new IllegalArgumentException(
          "This session has no server "
              + Text.quoted(name)
              + "."
              + Spelling.hint(name, byName.keySet())
              + " Connect it first.");
    }
    return binding;
  }

  synchronized List<Binding> all() {
    return List.copyOf(byName.values());
  }

  CompletableFuture<Void> remove(String name) {
    Binding binding;
    synchronized (this) {
      binding = byName.remove(name);
    }
    return binding == null ? CompletableFuture.completedFuture(null) : binding.release();
  }

  void close() {
    List<Binding> all;
    synchronized (this) {
      closed = true;
      all = Stream.concat(byName.values().stream(), draining.stream()).toList();
      byName.clear();
    }
    all.forEach(Binding::release);
  }

  private CompletableFuture<Void> retire(Binding old) {
    synchronized (this) {
      draining.remove(old);
    }
    return old.release();
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The session is closed.");
    }
  }
}
