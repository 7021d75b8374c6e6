package io.mcpvisor.internal.settings;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Lists of names in which {@code *} stands for any text. */
public final class NamePatterns {
  private NamePatterns() {}

  public static boolean anyMatches(List<String> patterns, String name) {
    return patterns.stream()
        .anyMatch(
            pattern ->
                pattern.equals(name)
                    || (pattern.contains("*")
                        && name.matches(
                            Arrays.stream(pattern.split("\\*", -1))
                                .map(Pattern::quote)
                                .collect(joining(".*")))));
  }

  /**
   * A name must match no pattern that starts with {@code !}, and one of the others if there are
   * any.
   */
  public static boolean admits(List<String> filter, String name) {
    List<String> allowed = filter.stream().filter(pattern -> !pattern.startsWith("!")).toList();
    List<String> denied =
        filter.stream()
            .filter(pattern -> pattern.startsWith("!"))
            .map(pattern -> pattern.substring(1))
            .toList();
    return !anyMatches(denied, name) && (allowed.isEmpty() || anyMatches(allowed, name));
  }
}
