package io.mcpvisor.internal.settings;

import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which calls may run a second time when the server dies under them. */
public record Replay(boolean enabled, Set<String> tools) {
  public static final Replay READ_ONLY = new Replay(true, Set.of());
  public static final Replay NEVER = new Replay(false, Set.of());

  /** From a flag, or from the names of tools; null for anything else. */
  static @Nullable Replay of(Object value) {
    if (value instanceof Collection<?> names) {
      return new Replay(true, names.stream().map(String::valueOf).collect(Collectors.toSet()));
    }
    return value instanceof Boolean enabled ? new Replay(enabled, Set.of()) : null;
  }

  public Replay {
    tools = Set.copyOf(tools);
  }
}
