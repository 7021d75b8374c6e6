package io.mcpvisor.internal.settings;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.text.Amounts;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts the value that a program gives a setting: one of Java's, or text as a config file has
 * it.
 */
final class SettingValues {
  private SettingValues() {}

  /** Returns null if the value does not fit the type. */
  static @Nullable Object convert(Setting.Type type, Object value) {
    String word = value.toString().strip().toLowerCase(Locale.ROOT);
    Boolean flag = word.matches("true|false") ? word.equals("true") : null;
    return switch (type) {
      case DURATION, DELAY -> {
        Duration time =
            value instanceof Duration given
                ? given
                : Duration.ofMillis(word.equals("0") ? 0 : Amounts.parse(word, Amounts.MILLIS, ""));
        yield time.compareTo(Duration.ofMillis(type == Setting.Type.DELAY ? 0 : 1)) < 0
            ? null
            : Collections.min(List.of(time, Setting.LONGEST));
      }
      case SIZE ->
          within(
              Amounts.parse(word, Amounts.BYTES, ""), Setting.SMALLEST_SIZE, Setting.LARGEST_SIZE);
      case MEMORY -> {
        long bytes = value instanceof Long given ? given : Amounts.parse(word, Amounts.BYTES, "");
        yield bytes < Setting.SMALLEST_MEMORY ? null : bytes;
      }
      case COUNT, COUNT_OR_UNLIMITED ->
          within(
              word.matches("\\d{1,10}") ? Long.parseLong(word) : -1,
              type == Setting.Type.COUNT ? 1 : 0,
              Integer.MAX_VALUE);
      case FLAG -> flag;
      case SCOPE ->
          Stream.of(Scope.values())
              .filter(scope -> scope.name().equalsIgnoreCase(word))
              .findAny()
              .orElse(null);
      case REVISION -> Setting.REVISIONS.contains(word) ? Optional.of(word) : null;
      case REPLAY ->
          flag != null ? ReplayPolicy.of(flag) : names(value).map(ReplayPolicy::of).orElse(null);
      case NAMES, PATHS -> names(value).orElse(null);
      case PATTERNS ->
          (value instanceof String one ? Optional.of(List.of(one)) : names(value))
              .map(all -> all.stream().map(each -> Pattern.compile(each).pattern()).toList())
              .orElse(null);
      case TEXT, PATH -> value instanceof String text ? Optional.of(text) : null;
      case TEXTS ->
          value instanceof Map<?, ?> texts
                  && Stream.concat(texts.keySet().stream(), texts.values().stream())
                      .allMatch(String.class::isInstance)
              ? Map.copyOf(texts)
              : null;
    };
  }

  static String describe(Setting.Type type) {
    return switch (type) {
      case DURATION -> "a Duration above zero, or text such as \"30s\"";
      case DELAY -> "a Duration, or text such as \"30s\"";
      case SIZE -> "a size from 1 KiB to 1 GiB, in bytes or as text such as \"64MiB\"";
      case MEMORY -> "a size from 1 MiB up, in bytes or as text such as \"2GiB\"";
      case COUNT -> "a whole number, 1 or more";
      case COUNT_OR_UNLIMITED -> "a whole number, 0 or more";
      case FLAG -> "true or false";
      case SCOPE -> "shared, workspace or session";
      case REVISION -> "one of " + String.join(", ", Setting.REVISIONS);
      case REPLAY -> "true, false or a collection of tools";
      case NAMES, PATHS, PATTERNS -> "a collection of strings";
      case TEXT, PATH -> "a string";
      case TEXTS -> "a map of strings";
    };
  }

  private static @Nullable Integer within(long number, int least, int most) {
    return number < least || number > most ? null : (int) number;
  }

  private static Optional<List<String>> names(Object value) {
    if (value instanceof String text) {
      return Optional.of(
          Stream.of(text.split(",", -1))
              .map(String::strip)
              .filter(name -> !name.isEmpty())
              .toList());
    }
    return value instanceof Collection<?> all
        ? Optional.of(all.stream().map(String::valueOf).toList())
        : Optional.empty();
  }
}
