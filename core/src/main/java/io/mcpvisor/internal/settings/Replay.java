package io.mcpvisor.internal.settings;

import java.util.Set;

/** Which calls may run a second time when the server dies under them. */
public record Replay(boolean enabled, Set<String> tools) {
  public static final Replay READ_ONLY = new Replay(true, Set.of());
  public static final Replay NEVER = new Replay(false, Set.of());

  public Replay {
    tools = Set.copyOf(tools);
  }
}
