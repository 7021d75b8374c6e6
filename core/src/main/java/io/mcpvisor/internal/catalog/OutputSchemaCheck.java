package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the output schemas that the official TypeScript SDK cannot compile. It compiles each one
 * with Ajv when it lists tools, and fails the whole list for one.
 */
final class OutputSchemaCheck {
  private static final Set<String> TYPES =
      Set.of("string", "number", "integer", "boolean", "null", "object", "array");

  /** The kind of value that each keyword must have. */
  private static final Map<String, Json.Kind> KINDS =
      Stream.of(
              kind(
                  Json.Kind.NUMBER,
                  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties"),
              kind(Json.Kind.STRING, "$ref $id pattern format"),
              kind(Json.Kind.ARRAY, "required enum allOf anyOf oneOf prefixItems"),
              kind(
                  Json.Kind.OBJECT,
                  "properties patternProperties dependencies dependentRequired dependentSchemas"),
              kind(Json.Kind.BOOLEAN, "uniqueItems nullable"))
          .flatMap(entries -> entries)
          .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));

  private OutputSchemaCheck() {}

  /** Returns what is wrong with a schema, in words that follow "it", or else null. */
  static @Nullable String problem(Json schema) {
    return new JsonSchema(schema).firstProblem(OutputSchemaCheck::problemOfSubschema);
  }

  private static @Nullable String problemOfSubschema(Json schema) {
    if (!schema.isObject()) {
      return schema.kind() == Json.Kind.BOOLEAN ? null : "has a subschema that is not an object";
    }
    for (Map.Entry<String, Json> keyword : schema.fields().entrySet()) {
      Json.Kind expected = KINDS.getOrDefault(keyword.getKey(), keyword.getValue().kind());
      if (expected != keyword.getValue().kind()) {
        return "gives "
            + keyword.getKey()
            + " a value that is no "
            + expected.name().toLowerCase(Locale.ROOT);
      }
    }
    Json type = schema.get("type");
    List<String> types =
        (type.isArray() ? type.items() : type.isPresent() ? List.of(type) : List.<Json>of())
            .stream().map(Json::text).toList();
    if (!TYPES.containsAll(types)) {
      return "has the unknown type " + Text.shorten(type.toString(), 40);
    } else if (schema.has("nullable")
        && (types.isEmpty() || (types.contains("null") && !schema.get("nullable").isTrue()))) {
      return "has nullable with no type that suits it";
    } else if (schema.has("enum") && schema.get("enum").items().isEmpty()) {
      return "has an empty enum";
    } else if (schema.fields().entrySet().stream()
        .anyMatch(keyword -> isBadLimit(keyword, schema))) {
      return "has a limit on a format that takes none";
    } else if (schema.has("id") || schema.get("$async").isTrue()) {
      return "has the keyword " + (schema.has("id") ? "id" : "$async");
    }
    return Stream.concat(
            Stream.of(schema.get("pattern").text()),
            schema.get("patternProperties").fields().keySet().stream())
        .filter(pattern -> !JavaScriptPattern.isValid(pattern))
        .map(pattern -> "has the pattern " + Text.quoted(pattern) + ", which JavaScript refuses")
        .findFirst()
        .orElse(null);
  }

  private static boolean isBadLimit(Map.Entry<String, Json> keyword, Json schema) {
    return keyword.getKey().matches("format(Exclusive)?M(in|ax)imum")
        && !(keyword.getValue().isString()
            && schema.get("format").text().matches("date|(iso-)?(date-)?time"));
  }

  private static Stream<Map.Entry<String, Json.Kind>> kind(Json.Kind kind, String keywords) {
    return Stream.of(keywords.split(" ")).map(keyword -> Map.entry(keyword, kind));
  }
}
