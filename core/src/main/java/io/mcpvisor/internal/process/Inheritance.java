package io.mcpvisor.internal.process;

import java.util.Map;

/** Sets the variables that a process inherits. */
public final class Inheritance {
  private Inheritance() {}

  /**
   * A value that is ours already is left alone: it keeps even the bytes that Java cannot decode.
   */
  public static void set(ProcessBuilder process, Map<String, String> wanted) {
    Map<String, String> actual = process.environment();
    actual.keySet().removeIf(name -> !wanted.containsKey(name));
    wanted.forEach(
        (name, value) -> {
          if (!value.equals(actual.get(name))) {
            actual.put(name, value);
          }
        });
  }
}
