package io.mcpvisor.internal.config;

import io.mcpvisor.internal.text.Spelling;
import java.util.Collection;
import java.util.Set;
import java.util.function.Consumer;

/** Warns of keys that look like a slip. Other tools keep their own keys in the same files. */
final class UnknownKeys {
  /** Other tools' keys that are close enough to one of ours to be taken for a slip. */
  private static final Set<String> OF_OTHER_TOOLS =
      Set.of("dev", "trust", "source", "id", "tools", "name", "timeoutMs", "envs", "uri");

  private UnknownKeys() {}

  static void report(Node object, Collection<String> known, Consumer<String> warnings) {
    object
        .membersOrNone()
        .forEach(
            (key, value) -> {
              String hint =
                  known.contains(key) || OF_OTHER_TOOLS.contains(key)
                      ? ""
                      : Spelling.hint(key, known);
              if (!hint.isEmpty()) {
                warnings.accept(value.says("is not a setting, and is ignored." + hint));
              }
            });
  }
}
