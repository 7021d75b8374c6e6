package io.mcpvisor.internal.config;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Expands variables in one server's entry, and remembers those that it used. */
final class Variables {
  private static final Pattern REFERENCE =
      Pattern.compile(
          "\\$\\{(?:env:)?([A-Za-z_][\\w.]*)(?::-((?:[^{}]|\\{[^{}]*})*+))?}|\\$([A-Za-z_]\\w*)");

  private final Map<String, String> available;
  private final Map<String, String> used = new HashMap<>();

  private final Set<String> forLater = new HashSet<>();

  Variables(Map<String, String> available) {
    this.available = available;
  }

  /** Leaves a variable as written, for it gets its value later. */
  void keep(String name) {
    forLater.add(name);
  }

  Map<String, String> used() {
    return Map.copyOf(used);
  }

  /** An unset {@code ${V}} is an error, never an empty string. */
  String expand(Node node, String example) throws ConfigException {
    List<String> unset = new ArrayList<>();
    String expanded = expand(node.scalar(example), Set.of(), unset::add);
    if (!unset.isEmpty()) {
      String name = unset.get(0);
      throw node.wrong(
          "needs the variable "
              + name
              + ", which is not set. Set it where mcpvisor starts, or write ${"
              + name
              + ":-a default}.");
    }
    return expanded;
  }

  /**
   * An argument may be a shell script with variables of its own, so an unset one stays.
   *
   * @param forTheShell variables that stay even if they are set here
   */
  String expandArgument(Node node, Set<String> forTheShell, Consumer<String> warnings)
      throws ConfigException {
    return home(
        expand(
            node.scalar("\"--verbose\""),
            forTheShell,
            name ->
                warnings.accept(
                    node.says(
                        "has ${"
                            + name
                            + "}, which is not set and is passed on as written. Set it, unless it is meant for a shell."))));
  }

  /** Null for a value that is absent or empty. */
  @Nullable Path path(@Nullable Node node) throws ConfigException {
    if (node == null) {
      return null;
    }
    try {
      String path = home(expand(node, "\"~/projects\""));
      return path.isEmpty() ? null : Path.of(path);
    } catch (InvalidPathException e) {
      throw node.wrong("is not a path on this system: " + e.getReason() + ".");
    }
  }

  /** Replaces a leading {@code ~} as a shell would. */
  String home(String path) {
    boolean inHome = path.equals("~") || path.startsWith("~/") || path.startsWith("~\\");
    return inHome ? UserFolders.home(available) + path.substring(1) : path;
  }

  private String expand(String text, Set<String> kept, Consumer<String> onUnset) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            reference -> {
              boolean bare = reference.group(1) == null;
              String name = reference.group(bare ? 3 : 1);
              if (kept.contains(name) || forLater.contains(name)) {
                return Matcher.quoteReplacement(reference.group());
              }
              String value = available.get(name);
              if (reference.group(2) != null && (value == null || value.isEmpty())) {
                value = expand(reference.group(2), kept, onUnset);
              }
              if (value != null) {
                used.put(name, value);
              } else if (!bare) {
                onUnset.accept(name);
              }
              return Matcher.quoteReplacement(value == null ? reference.group() : value);
            });
  }
}
