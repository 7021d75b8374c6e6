package io.mcpvisor.internal.config.dialect;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives the values of {@code ${secret:NAME}}. */
public interface SecretSource {
  /** For a reader that only compares or copies entries. */
  SecretSource NONE = name -> null;

  /**
   * Returns null if the secret is not set. May block. An exception has a clause with the cause and
   * the cure.
   */
  @Nullable String get(String name) throws IOException;

  /** Returns the files that change when a secret does. */
  default List<Path> files() {
    return List.of();
  }

  static boolean isName(String name) {
    return name.matches("\\w[\\w.-]{0,127}");
  }

  /** Returns what follows "needs" if the secret is not set, or, with a failure, cannot be read. */
  static String describeLack(String name, @Nullable IOException failure) {
    return "the secret "
        + name
        + (failure != null
            ? ", which cannot be read: " + failure.getMessage() + "."
            : isName(name)
                ? ", which is not set. Run: mcpvisor secret set " + name
                : ", whose name must be of letters, digits, dots, hyphens and underscores.");
  }
}
