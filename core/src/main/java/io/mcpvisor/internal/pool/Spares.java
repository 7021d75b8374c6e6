package io.mcpvisor.internal.pool;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.Spare;
import io.mcpvisor.internal.transport.Transport;
import io.mcpvisor.internal.transport.stdio.StdioLauncher;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A pool's spares: one for each server that asks for it. Thread-safe. */
final class Spares {
  /** A server, and the variables that it inherits. */
  private record SpareKey(ServerDefinition server, Map<String, String> environment) {}

  private final Clock clock;

  /** A spare is forgotten once no supervisor refers to it. By then it has no process. */
  @GuardedBy("this")
  private final Map<SpareKey, WeakReference<Spare>> spares = new HashMap<>();

  Spares(Clock clock) {
    this.clock = clock;
  }

  /** Returns a launcher for one supervisor. It is {@code plain} unless the server has a spare. */
  synchronized Transport.Launcher launcherOf(
      ServerDefinition server, StdioLauncher plain, Consumer<String> warnings) {
    if (!server.settings().get(Setting.SPARE)) {
      return plain;
    }
    spares.values().removeIf(spare -> spare.get() == null);
    SpareKey key = new SpareKey(server, plain.environment());
    Spare spare = spares.containsKey(key) ? spares.get(key).get() : null;
    if (spare == null) {
      spare = new Spare(plain, clock);
      spares.put(key, new WeakReference<>(spare));
    }
    return spare.newUser(warnings);
  }

  /** Stops every spare for good. Completes when their processes are gone. */
  synchronized CompletableFuture<Void> close() {
    return CompletableFuture.allOf(
        spares.values().stream()
            .map(WeakReference::get)
            .filter(Objects::nonNull)
            .map(Spare::close)
            .toArray(CompletableFuture<?>[]::new));
  }

  synchronized void discard(Predicate<ServerDefinition> servers) {
    spares.forEach(
        (key, spare) -> {
          if (servers.test(key.server)) {
            Optional.ofNullable(spare.get()).ifPresent(Spare::discard);
          }
        });
  }
}
