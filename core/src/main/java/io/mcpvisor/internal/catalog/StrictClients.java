package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.protocol.ListKind;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Removes from a valid entry the optional parts for which the official TypeScript or Python SDK
 * would refuse the whole list. The entry works without them, so it stays listed.
 */
final class StrictClients {
  /** The Python SDK's parser stops at 200 levels, of which a reply's envelope takes a few. */
  private static final int MAX_NESTING = 190;

  private static final Pattern TIME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-]\\d\\d:\\d\\d)");

  /** Any escape, with a pair of surrogates as one. The group is a surrogate that stands alone. */
  private static final Pattern ESCAPE =
      Pattern.compile("(?i)\\\\(?:ud[89ab]..\\\\ud[c-f]..|(ud[89a-f]..)|.)");

  /** Under one of these keywords, a schema that takes more values can make the whole take fewer. */
  private static final Pattern NEGATING = Pattern.compile("\"(not|oneOf|if|maxContains)\"");

  private StrictClients() {}

  /** Returns the entry without such parts, and tells {@code dropped} of each. */
  static Json fit(ListKind kind, Json entry, Consumer<String> dropped) {
    Json whole = withoutLoneSurrogates(entry, dropped);
    return switch (kind) {
      case TOOLS -> whole.update("outputSchema", schema -> outputSchema(schema, dropped));
      case PROMPTS ->
          whole.update(
              "arguments",
              all -> all.map(each -> keepIf(each, "title", Json::isString, "text", dropped)));
      case RESOURCES, TEMPLATES ->
          keepIf(
                  whole,
                  "size",
                  size -> size.asLong(Long.MIN_VALUE) != Long.MIN_VALUE,
                  "a whole number",
                  dropped)
              .update("annotations", annotations -> annotations(annotations, dropped));
    };
  }

  /** Returns why nothing can make an entry acceptable, or else null. */
  static @Nullable String problem(Json entry) {
    try {
      Json.parse(entry.toBytes(), MAX_NESTING);
      return null;
    } catch (JsonException e) {
      return "it is nested more than " + MAX_NESTING + " levels deep";
    }
  }

  private static Json outputSchema(Json schema, Consumer<String> dropped) {
    String problem = schema.isMissing() ? null : OutputSchemaCheck.problem(schema);
    if (problem == null) {
      return schema;
    }
    Json looser =
        NEGATING.matcher(schema.toString()).find() ? schema : withoutForeignPatterns(schema);
    boolean suffices = OutputSchemaCheck.problem(looser) == null;
    dropped.accept((suffices ? "a part of its" : "its") + " outputSchema, because it " + problem);
    return suffices ? looser : Json.MISSING;
  }

  /**
   * Python's patterns are often not JavaScript's, and a client may need the rest to give a result
   * its types.
   */
  private static Json withoutForeignPatterns(Json value) {
    Json edited = value.map(StrictClients::withoutForeignPatterns);
    for (Map.Entry<String, Json> member : value.fields().entrySet()) {
      String key = member.getKey();
      if (key.equals("pattern") && !JavaScriptPattern.isValid(member.getValue().text())) {
        edited = edited.without(key);
      } else if (!JsonSchema.DATA.contains(key)) {
        edited = edited.update(key, StrictClients::withoutForeignPatterns);
      }
    }
    return edited;
  }

  private static Json annotations(Json annotations, Consumer<String> dropped) {
    Json rest = keepIf(annotations, "priority", StrictClients::isFraction, "from 0 to 1", dropped);
    return keepIf(
        rest,
        "lastModified",
        time -> isTime(time.text()),
        "an ISO 8601 time with its offset",
        dropped);
  }

  private static Json keepIf(
      Json holder,
      String name,
      Predicate<Json> isValid,
      String expected,
      Consumer<String> dropped) {
    if (!holder.has(name) || isValid.test(holder.get(name))) {
      return holder;
    }
    dropped.accept("its " + name + ", because that is not " + expected);
    return holder.without(name);
  }

  private static boolean isFraction(Json number) {
    double value = Double.parseDouble(number.toString());
    return value >= 0 && value <= 1;
  }

  private static boolean isTime(String text) {
    try {
      return TIME.matcher(text).matches() && OffsetDateTime.parse(text).getYear() >= 0;
    } catch (DateTimeParseException e) {
      return false;
    }
  }

  /** A server makes such a half when it cuts a description in the middle of an emoji. */
  private static Json withoutLoneSurrogates(Json entry, Consumer<String> dropped) {
    String text = entry.toString();
    String mended =
        ESCAPE.matcher(text).replaceAll(escape -> escape.group(1) == null ? "$0" : "\uFFFD");
    if (mended.equals(text)) {
      return entry;
    }
    dropped.accept("half of a character");
    try {
      return Json.parse(mended);
    } catch (JsonException e) {
      throw new AssertionError("one character in a string has replaced another", e);
    }
  }
}
