package io.mcpvisor.internal.text;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Passes each warning on only once, and only so many in all. It is not thread-safe. */
public final class OnceLog {
  private static final int MAX_WARNINGS = 200;
  private static final int MAX_LENGTH = 500;

  private final Consumer<String> log;
  private final Set<String> seen = new HashSet<>(0);

  public OnceLog(Consumer<String> log) {
    this.log = log;
  }

  public void warn(String warning) {
    String shown = Text.shorten(warning, MAX_LENGTH);
    if (seen.size() < MAX_WARNINGS && seen.add(shown)) {
      log.accept(shown);
    }
  }
}
