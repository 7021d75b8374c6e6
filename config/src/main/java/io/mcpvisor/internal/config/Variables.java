package io.mcpvisor.internal.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands variables in one server's entry, and remembers those that it used. */
final class Variables {
  private static final Pattern REFERENCE =
      Pattern.compile(
          "\\$\\{(?:env:)?([A-Za-z_][\\w.]*)(?::-((?:[^{}]|\\{[^{}]*})*+))?}|\\$([A-Za-z_]\\w*)");

  private final Map<String, String> available;
  private final Map<String, String> used = new HashMap<>();

  Variables(Map<String, String> available) {
    this.available = available;
  }

  Map<String, String> used() {
    return Map.copyOf(used);
  }

  /** An unset {@code ${V}} is an error, never an empty string. */
  String expand(Node node, String example) throws ConfigException {
    List<String> unset = new ArrayList<>();
    String expanded = expand(node.scalar(example), unset::add);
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

  /** An argument may be a shell script with variables of its own, so an unset one stays. */
  String expandArgument(Node node, Consumer<String> warnings) throws ConfigException {
    return home(
        expand(
            node.scalar("\"--verbose\""),
            name ->
                warnings.accept(
                    node.says(
                        "has ${"
                            + name
                            + "}, which is not set and is passed on as written. Set it, unless it is meant for a shell."))));
  }

  /** Replaces a leading {@code ~} as a shell would. */
  String home(String path) {
    boolean inHome = path.equals("~") || path.startsWith("~/") || path.startsWith("~\\");
    return inHome ? UserFolders.home(available) + path.substring(1) : path;
  }

  private String expand(String text, Consumer<String> onUnset) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            reference -> {
              boolean bare = reference.group(1) == null;
              String name = reference.group(bare ? 3 : 1);
              String value = available.get(name);
              if (reference.group(2) != null && (value == null || value.isEmpty())) {
                value = expand(reference.group(2), onUnset);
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
