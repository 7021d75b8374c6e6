package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.settings.NamePatterns;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Compares a call's arguments with what a rule wants. In the rule, an object names members that
 * must all match, a list has alternatives, and a string is a pattern. Wherever the server might
 * read a value otherwise than we do, the result is {@link Match#PERHAPS}.
 */
final class ArgumentMatcher {
  /** With such a step, a path can lead out of the folder with which it begins, or into another. */
  private static final Pattern DETOUR =
      Pattern.compile("(^|[/\\\\])\\.\\.([/\\\\]|$)|[/\\\\]\\.[/\\\\]|(?<!:)//");

  private static final Pattern WORD_SEPARATOR = Pattern.compile("[_-]");

  private ArgumentMatcher() {}

  /** {@code schema} describes {@code value}. */
  static Match match(Json wanted, Json value, ArgumentSchema schema) {
    Match asSent = matchAsSent(wanted, value, schema);
    boolean differs =
        listIn(value, schema).stream()
            .anyMatch(
                item -> item.isArray() || matchAsSent(wanted, item, schema.items()) != asSent);
    return differs ? Match.PERHAPS : asSent;
  }

  /** Models sometimes send a list as a string of JSON, which the Python SDK decodes. */
  private static List<Json> listIn(Json value, ArgumentSchema schema) {
    try {
      return value.isString()
              && value.text().stripLeading().startsWith("[")
              && !schema.takesOnlyText()
          ? Json.parse(value.text()).items()
          : List.of();
    } catch (JsonException e) {
      return List.of();
    }
  }

  private static Match matchAsSent(Json wanted, Json value, ArgumentSchema schema) {
    if (value.isArray()) {
      return matchItems(wanted, value.items(), schema.items());
    } else if (wanted.isArray()) {
      return wanted.items().stream()
          .map(each -> matchAsSent(each, value, schema))
          .reduce(Match.NO, Match::or);
    } else if (!value.isPresent() && mayMatchDefault(wanted, schema)) {
      return Match.PERHAPS;
    } else if (wanted.isObject()) {
      return matchMembers(wanted, value, schema);
    } else if (value.isPresent()) {
      return matchScalar(wanted, value);
    }
    // An argument that the tool does not have is probably misspelt in the rule.
    return schema.isUnknown() ? Match.PERHAPS : Match.NO;
  }

  private static boolean mayMatchDefault(Json wanted, ArgumentSchema schema) {
    // The items of a list may refer back to this schema, and so to the same default for ever.
    return schema
        .defaults()
        .anyMatch(
            value ->
                match(wanted, value, value.isObject() ? schema : ArgumentSchema.of(Json.MISSING))
                    != Match.NO);
  }

  /** It takes every item to allow a call, and one to restrict it. */
  private static Match matchItems(Json wanted, List<Json> items, ArgumentSchema schema) {
    return items.stream()
        .map(item -> item.isMissing() ? Match.PERHAPS : match(wanted, item, schema))
        .reduce((one, other) -> one == other ? one : Match.PERHAPS)
        .orElse(Match.NO);
  }

  private static Match matchMembers(Json wanted, Json value, ArgumentSchema schema) {
    if (value.isPresent() && !value.isWhollyReadObject()) {
      return Match.PERHAPS;
    }
    Match match = Match.YES;
    for (Map.Entry<String, Json> each : wanted.fields().entrySet()) {
      String name = each.getKey();
      match =
          match.and(
              hasOtherSpelling(value, name)
                  ? Match.PERHAPS
                  : match(each.getValue(), value.get(name), schema.member(name)));
    }
    return match;
  }

  /** Go ignores the case of a key, and Pydantic may take {@code dry_run} for {@code dryRun}. */
  private static boolean hasOtherSpelling(Json object, String name) {
    String letters = WORD_SEPARATOR.matcher(name).replaceAll("");
    return object.hasNameThat(
        other ->
            !other.equals(name)
                && WORD_SEPARATOR.matcher(other).replaceAll("").equalsIgnoreCase(letters));
  }

  private static Match matchScalar(Json wanted, Json value) {
    if (wanted.kind() != value.kind()) {
      return Match.PERHAPS; // Many servers convert "true" to true, or 5 to "5".
    } else if (value.kind() == Json.Kind.NUMBER) {
      return Match.of(
          Double.parseDouble(wanted.toString()) == Double.parseDouble(value.toString()));
    } else if (!value.isString()) {
      return Match.of(wanted.equals(value));
    }
    String pattern = wanted.text();
    boolean isPath = pattern.contains("/") || pattern.contains("\\");
    if (isPath && DETOUR.matcher(value.text()).find()) {
      return Match.PERHAPS;
    } else if (NamePatterns.anyMatches(List.of(pattern), value.text())) {
      return Match.YES;
    }
    // SQL ignores case, and so do the file systems of macOS and Windows.
    List<String> upperCase = List.of(pattern.toUpperCase(Locale.ROOT));
    return Stream.of(value.text(), withoutLastSteps(value.text()))
            .anyMatch(text -> NamePatterns.anyMatches(upperCase, text.toUpperCase(Locale.ROOT)))
        ? Match.PERHAPS
        : Match.NO;
  }

  /**
   * Removes what leads nowhere from the end of a path, as in {@code file/}, {@code file/.} and
   * {@code file/x/..}.
   */
  private static String withoutLastSteps(String path) {
    String slashed = path.replace('\\', '/');
    int end = path.length();
    for (int stepsUp = 0, slash; (slash = slashed.lastIndexOf('/', end - 1)) >= 0; end = slash) {
      String step = path.substring(slash + 1, end);
      if (step.equals("..")) {
        stepsUp++;
      } else if (!step.isEmpty() && !step.equals(".") && stepsUp-- == 0) {
        break;
      }
    }
    return path.substring(0, end);
  }
}
