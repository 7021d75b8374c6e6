package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.settings.NamePatterns;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

  private final Json inputSchema;

  /** It is made only if the schema has a reference, since that takes time. */
  private @Nullable JsonSchema references;

  private ArgumentMatcher(Json inputSchema) {
    this.inputSchema = inputSchema;
  }

  /** {@code inputSchema} is missing if nothing is known of the tool. */
  static Match matchCall(Json wanted, Json arguments, Json inputSchema) {
    return new ArgumentMatcher(inputSchema).match(wanted, arguments, inputSchema);
  }

  /** {@code written} is the schema of {@code value}, and is missing if nothing is known of it. */
  private Match match(Json wanted, Json value, Json written) {
    Json schema = unwrap(written);
    Match asSent = matchAsSent(wanted, value, schema);
    boolean differs =
        listIn(value, schema).stream()
            .anyMatch(
                item -> item.isArray() || matchAsSent(wanted, item, schema.get("items")) != asSent);
    return differs ? Match.PERHAPS : asSent;
  }

  /**
   * Looks through a reference, and through a choice between one schema and null, as Pydantic writes
   * a model.
   */
  private Json unwrap(Json written) {
    List<Json> choices =
        Stream.of("anyOf", "oneOf", "allOf")
            .flatMap(keyword -> written.get(keyword).items().stream())
            .filter(choice -> !choice.get("type").text().equals("null"))
            .toList();
    Json schema = choices.size() == 1 ? choices.get(0) : written;
    if (schema.has("$ref")) {
      references = references == null ? new JsonSchema(inputSchema) : references;
      schema = references.dereference(schema);
    }
    return written.has("properties") || written.has("items")
        ? written
        : schema.update("default", own -> written.has("default") ? written.get("default") : own);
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

  private Match matchAsSent(Json wanted, Json value, Json schema) {
    if (value.isArray()) {
      return matchItems(wanted, value.items(), schema.get("items"));
    } else if (wanted.isArray()) {
      return wanted.items().stream()
          .map(each -> matchAsSent(each, value, schema))
          .reduce(Match.NO, Match::or);
    } else if (!value.isPresent() && mayMatchDefault(wanted, schema)) {
      return Match.PERHAPS;
    } else if (wanted.isObject()) {
      return matchMembers(wanted, value, schema.get("properties"));
    } else if (value.isPresent()) {
      return matchScalar(wanted, value);
    }
    // An argument that the tool does not have is probably misspelt in the rule.
    return schema.isMissing() ? Match.PERHAPS : Match.NO;
  }

  private boolean mayMatchDefault(Json wanted, Json schema) {
    Json value = schema.get("default");
    // The items of a list may refer back to this schema, and so to the same default for ever.
    return value.isPresent()
        && match(wanted, value, value.isObject() ? schema : Json.MISSING) != Match.NO;
  }

  /** It takes every item to allow a call, and one to restrict it. */
  private Match matchItems(Json wanted, List<Json> items, Json schema) {
    return items.stream()
        .map(item -> item.isMissing() ? Match.PERHAPS : match(wanted, item, schema))
        .reduce((one, other) -> one == other ? one : Match.PERHAPS)
        .orElse(Match.NO);
  }

  private Match matchMembers(Json wanted, Json value, Json schemas) {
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
              hasOtherSpelling(value, name)
                  ? Match.PERHAPS
                  : match(each.getValue(), value.get(name), schemas.get(name)));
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
