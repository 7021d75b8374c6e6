package io.mcpvisor.internal.pin;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares definitions as lists of lines, with one line for each value and the keys that lead to
 * it. The order of keys, the spelling of escapes and numbers, and white space between values or in
 * a description make no difference.
 */
public final class PinDiff {
  private static final List<String> PINNED =
      List.of("title", "description", "inputSchema", "outputSchema", "annotations");
  private static final Pattern PLAIN_KEY = Pattern.compile("[\\w$-]+");
  private static final Pattern PROSE =
      Pattern.compile("[-+] [^:]*\\.(description|title|\\$comment|examples\\[\\d+]): \"");
  private static final Pattern SPACE = Pattern.compile("\\s+");

  private PinDiff() {}

  /**
   * Returns the lines that were removed, with "- " in front, and then those that were added, with
   * "+ ".
   */
  static List<String> ofTools(Json before, Json after) {
    return before.equals(after) ? List.of() : between(linesOf(before), linesOf(after));
  }

  /** Compares two tools' input schemas, but for the texts that only describe an argument. */
  public static boolean takeSameArguments(Json tool, Json other) {
    return ofTools(
            Json.object("inputSchema", tool.get("inputSchema")),
            Json.object("inputSchema", other.get("inputSchema")))
        .stream()
        .allMatch(line -> PROSE.matcher(line).lookingAt());
  }

  static List<String> ofInstructions(String before, String after) {
    return collapse(before).equals(collapse(after))
        ? List.of()
        : List.of("- " + quote(before), "+ " + quote(after));
  }

  private static List<String> between(Set<String> before, Set<String> after) {
    return Stream.concat(
            before.stream().filter(line -> !after.contains(line)).map(line -> "- " + line),
            after.stream().filter(line -> !before.contains(line)).map(line -> "+ " + line))
        .toList();
  }

  private static Set<String> linesOf(Json tool) {
    Set<String> lines = new LinkedHashSet<>();
    PINNED.stream().filter(tool::has).forEach(key -> flatten(key, key, tool.get(key), lines));
    return lines;
  }

  private static void flatten(String path, String key, Json value, Set<String> lines) {
    Map<String, Json> members = new TreeMap<>(value.fields());
    List<Json> items = value.items();
    if (value.duplicateName() == null && !members.isEmpty()) {
      members.forEach(
          (name, member) ->
              flatten(
                  path + "." + (PLAIN_KEY.matcher(name).matches() ? name : quote(name)),
                  name,
                  member,
                  lines));
    } else if (!items.isEmpty()) {
      IntStream.range(0, items.size())
          .forEach(i -> flatten(path + "[" + i + "]", "", items.get(i), lines));
    } else {
      lines.add(path + ": " + textOf(key, value));
    }
  }

  private static String textOf(String key, Json value) {
    return switch (value.kind()) {
      case STRING ->
          quote(
              key.equals("description") || key.equals("title")
                  ? collapse(value.text())
                  : value.text());
      case NUMBER -> value.toString().replaceFirst("\\.0+$", "");
      case ARRAY -> "[]";
      default ->
          value.isObject() && value.fields().isEmpty() ? "{}" : Text.visibleJson(value.toString());
    };
  }

  private static String collapse(String text) {
    return SPACE.matcher(text).replaceAll(" ").strip();
  }

  private static String quote(String text) {
    return Text.visibleJson(Json.of(text).toString());
  }
}
