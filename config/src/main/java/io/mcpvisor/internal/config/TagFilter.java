package io.mcpvisor.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Picks servers by their tags, in any letter case.
 *
 * @param query in the form of 1MCP's presets: nested {@code tag}, {@code $or}, {@code $and}, {@code
 *     $not} and {@code $in}
 */
public record TagFilter(Json query) {
  public static final TagFilter ALL = new TagFilter(Json.object("$and", List.of()));

  /** The parameters and flags that pick servers. */
  public static final List<String> SELECTORS = List.of("tags", "tag-filter", "filter", "preset");

  /**
   * The filter that at most one of the {@link #SELECTORS} gives.
   *
   * @param given a selector's value; null if it is not given
   * @throws IllegalArgumentException with the cause and the cure
   */
  public static TagFilter select(
      Function<String, @Nullable String> given, Map<String, TagFilter> presets) {
    List<String> used =
        SELECTORS.stream()
            .filter(name -> !requireNonNullElse(given.apply(name), "").isBlank())
            .toList();
    if (used.isEmpty()) {
      return ALL;
    } else if (used.size() > 1) {
      throw new IllegalArgumentException(
          "Both "
              + used.get(0)
              + " and "
              + used.get(1)
              + " are given. Use one of: "
              + String.join(", ", SELECTORS)
              + ".");
    }
    String value = requireNonNull(given.apply(used.get(0))).strip();
    return switch (used.get(0)) {
      case "tags" ->
          new TagFilter(
              Json.object("$in", Arrays.stream(value.split(",", -1)).map(String::strip).toList()));
      case "preset" ->
          Optional.ofNullable(presets.get(value))
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(Presets.noSuchPreset(value, presets.keySet())));
      default -> parse(value);
    };
  }

  /** Throws {@link IllegalArgumentException} with the cause and the cure. */
  public static TagFilter parse(String expression) {
    return new TagFilter(new TagExpression(expression).parse());
  }

  public boolean matches(ServerDefinition server) {
    return matches(query, server.settings().get(Setting.TAGS));
  }

  /** As an expression that {@link #parse} reads. */
  @Override
  public String toString() {
    return write(query, false);
  }

  private static boolean matches(Json query, List<String> tags) {
    Predicate<Json> has =
        tag -> tags.stream().anyMatch(own -> own.strip().equalsIgnoreCase(tag.text().strip()));
    if (query.has("tag")) {
      return query.get("tag").isString()
          ? has.test(query.get("tag"))
          : matches(query.get("tag"), tags);
    } else if (query.has("$and")) {
      return query.get("$and").items().stream().allMatch(part -> matches(part, tags));
    } else if (query.has("$not")) {
      return !matches(query.get("$not"), tags);
    }
    return query.get("$or").items().stream().anyMatch(part -> matches(part, tags))
        || query.get("$in").items().stream().anyMatch(has);
  }

  private static String write(Json query, boolean nested) {
    if (query.isString()) {
      return query.text();
    } else if (query.has("tag") || query.has("$not")) {
      return query.has("tag")
          ? write(query.get("tag"), nested)
          : "not " + write(query.get("$not"), true);
    }
    List<Json> parts =
        query.get(query.has("$and") ? "$and" : query.has("$or") ? "$or" : "$in").items();
    String text =
        parts.stream()
            .map(part -> write(part, nested || parts.size() > 1))
            .collect(joining(query.has("$and") ? " and " : " or "));
    return nested && parts.size() > 1 ? "(" + text + ")" : text;
  }
}
