package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.settings.NamePatterns;
import java.util.List;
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

  private ArgumentMatcher() {}

  /** {@code schema} describes {@code value}, and is missing if nothing is known of it. */
  static Match match(Json wanted, Json value, Json schema) {
    Match asSent = matchAsSent(wanted, value, schema);
    boolean differs =
        listIn(value, schema).stream()
            .anyMatch(
                item -> item.isArray() || matchAsSent(wanted, item, schema.get("items")) != asSent);
    return differs ? Match.PERHAPS : asSent;
  }

  /** Models sometimes send a list as a string of JSON, which the Python SDK decodes. */
  private static List<Json> listIn(Json value, Json schema) {
    try {
      return value.isString()
              && value.text().stripLeading().startsWith("[")
              && !takesOnlyText(schema)
          ? Json.parse(value.text()).items()
          : List.of();
    } catch (JsonException e) {
      return List.of();
    }
  }

  private static boolean takesOnlyText(Json schema) {
    List<Json> choices = schema.get(schema.has("anyOf") ? "anyOf" : "oneOf").items();
    return (choices.isEmpty() ? List.of(schema) : choices)
        .stream()
            .map(choice -> choice.get("type"))
            .flatMap(type -> type.isArray() ? type.items().stream() : Stream.of(type))
            .allMatch(type -> type.text().matches("string|null"));
  }

  private static Match matchAsSent(Json wanted, Json value, Json schema) {
    if (value.isArray()) {
      return matchItems(wanted, value.items(), schema.get("items"));
    } else if (wanted.isArray()) {
      return wanted.items().stream()
          .map(each -> matchAsSent(each, value, schema))
          .reduce(Match.NO, Match::or);
    } else if (wanted.isObject()) {
      return matchMembers(wanted, value, schema.get("properties"));
    } else if (value.isPresent()) {
      return matchScalar(wanted, value);
    }
    // An argument that the tool does not have is probably misspelt in the rule.
    return schema.isMissing()
            || (schema.get("default").isPresent()
                && match(wanted, schema.get("default"), schema) != Match.NO)
        ? Match.PERHAPS
        : Match.NO;
  }

  /** It takes every item to allow a call, and one to restrict it. */
  private static Match matchItems(Json wanted, List<Json> items, Json schema) {
    return items.stream()
        .map(item -> item.isMissing() ? Match.PERHAPS : match(wanted, item, schema))
        .reduce((one, other) -> one == other ? one : Match.PERHAPS)
        .orElse(Match.NO);
  }

  private static Match matchMembers(Json wanted, Json value, Json schemas) {
    Map<String, Json> members = value.fields();
    // Members past the reader's limit are forwarded, but show as missing.
    if ((value.isPresent() && !value.isObject())
        || value.duplicateName() != null
        || members.values().stream().anyMatch(Json::isMissing)) {
      return Match.PERHAPS;
    }
    Match match = Match.YES;
    for (Map.Entry<String, Json> each : wanted.fields().entrySet()) {
      String name = each.getKey();
      match =
          match.and(
              Rules.hasOtherSpelling(value, name)
                  ? Match.PERHAPS
                  : match(each.getValue(), value.get(name), schemas.get(name)));
    }
    return match;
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
    return NamePatterns.anyMatches(List.of(pattern), withoutLastSteps(value.text()))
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
