package io.mcpvisor.internal.settings;

import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Matches names against patterns in which {@code *} stands for any text. */
public final class NamePatterns {
  private static final Pattern HASHED = Pattern.compile("[\\w-]*_([0-9a-f]{8})");
  private static final Pattern REFUSED = Pattern.compile("[^\\w-]+");

  private NamePatterns() {}

  public static boolean anyMatches(List<String> patterns, String name) {
    return patterns.stream().anyMatch(pattern -> matches(pattern, name));
  }

  /** Returns whether a pattern names a tool as its server does, or as a client sees it. */
  public static boolean anyNamesTool(List<String> patterns, String server, String tool) {
    return Stream.of("", server + "__", server + "_1mcp_", server + "/")
            .anyMatch(
                prefix ->
                    patterns.stream()
                        .anyMatch(
                            pattern ->
                                pattern.startsWith(prefix) && matches(pattern, prefix + tool)))
        || patterns.stream().anyMatch(pattern -> isHashedName(pattern, server, tool));
  }

  /**
   * Returns whether a pattern such as {@code *__delete_*} or {@code github*} seems meant for the
   * listed name, and matches it.
   */
  public static boolean anyMayNameTool(List<String> patterns, String server, String tool) {
    return patterns.stream()
        .anyMatch(
            pattern ->
                mayMatchChangedName(pattern, server, tool)
                    || Stream.of("__", "_1mcp_")
                        .anyMatch(
                            separator ->
                                (pattern.contains(separator) || pattern.startsWith(server + "*"))
                                    && matches(pattern, server + separator + tool)));
  }

  /**
   * A name that clients would refuse, or that is too long for one, is listed with a hash at its
   * end.
   */
  private static boolean isHashedName(String pattern, String server, String tool) {
    Matcher hashed = HASHED.matcher(pattern);
    return hashed.matches()
        && Stream.of(server + '\0' + tool, server + "__" + tool, tool)
            .anyMatch(name -> Text.sha256(name).startsWith(hashed.group(1)));
  }

  /** In such a name, an underscore also stands for the characters that clients refuse. */
  private static boolean mayMatchChangedName(String pattern, String server, String tool) {
    return pattern.contains("__")
        && pattern.endsWith("*")
        && matches(pattern, REFUSED.matcher(server + "__" + tool).replaceAll("_"));
  }

  /** Matches without backtracking, because the name may come from a client and have any length. */
  private static boolean matches(String pattern, String name) {
    if (pattern.indexOf('*') < 0) {
      return name.equals(pattern);
    }
    String[] parts = pattern.split("\\*", -1);
    if (!name.startsWith(parts[0])) {
      return false;
    }
    int end = parts[0].length();
    for (int i = 1; i < parts.length - 1; i++) {
      int start = name.indexOf(parts[i], end);
      if (start < 0) {
        return false;
      }
      end = start + parts[i].length();
    }
    String last = parts[parts.length - 1];
    return name.endsWith(last) && name.length() - last.length() >= end;
  }

  /**
   * Returns whether a name passes a filter. It must match no pattern that starts with {@code !}. If
   * the filter has other patterns, it must match one of them.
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
