package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks a list's entries against the protocol's schema. Clients validate a list as a whole, so one
 * server's bad entry would make them reject every server's tools.
 */
public final class ListEntryValidator {
  /**
   * A check that returns what is wrong with a value, in words that follow its path, or else null.
   */
  private interface Shape {
    @Nullable String problem(Json value);
  }

  private static final Shape STRING = is("a string", Json::isString);
  private static final Shape FLAG = is("true or false", v -> v.kind() == Json.Kind.BOOLEAN);
  private static final Shape NUMBER = is("a number", v -> v.kind() == Json.Kind.NUMBER);
  private static final Shape OBJECT = is("an object", Json::isObject);
  private static final Shape PROPERTIES =
      is(
          "an object of schemas",
          v ->
              v.isObject()
                  && v.fields().values().stream()
                      .allMatch(s -> s.isObject() || s.kind() == Json.Kind.BOOLEAN));

  private static final Shape NAMED =
      object(
          Set.of("name"),
          Map.of(
              "name",
              STRING,
              "title",
              STRING,
              "description",
              STRING,
              "_meta",
              OBJECT,
              "icons",
              listOf(
                  object(
                      Set.of("src"),
                      Map.of(
                          "src",
                          STRING,
                          "mimeType",
                          STRING,
                          "sizes",
                          listOf(STRING),
                          "theme",
                          oneOf("light", "dark"))))));
  private static final Shape SCHEMA =
      object(
          Set.of(),
          Map.of("$schema", STRING, "properties", PROPERTIES, "required", listOf(STRING)));
  private static final Shape TOOL =
      object(
          Set.of("inputSchema"),
          Map.of(
              "inputSchema",
              both(SCHEMA, object(Set.of("type"), Map.of("type", oneOf("object")))),
              "outputSchema",
              SCHEMA,
              "execution",
              object(Set.of(), Map.of("taskSupport", oneOf("forbidden", "optional", "required"))),
              "annotations",
              object(
                  Set.of(),
                  Map.of(
                      "title",
                      STRING,
                      "readOnlyHint",
                      FLAG,
                      "destructiveHint",
                      FLAG,
                      "idempotentHint",
                      FLAG,
                      "openWorldHint",
                      FLAG))));
  private static final Shape PROMPT =
      object(
          Set.of(),
          Map.of(
              "arguments",
              listOf(
                  object(
                      Set.of("name"),
                      Map.of("name", STRING, "description", STRING, "required", FLAG)))));
  private static final Shape RESOURCE =
      object(
          Set.of(),
          Map.of(
              "mimeType",
              STRING,
              "size",
              NUMBER,
              "annotations",
              object(
                  Set.of(),
                  Map.of(
                      "audience",
                      listOf(oneOf("user", "assistant")),
                      "priority",
                      NUMBER,
                      "lastModified",
                      STRING))));

  /** Optional members for which some serializers write null, though the schema forbids it. */
  private static final List<String> OPTIONAL =
      List.of(
          "title",
          "description",
          "_meta",
          "icons",
          "annotations",
          "outputSchema",
          "execution",
          "arguments",
          "mimeType",
          "size",
          "readOnlyHint",
          "destructiveHint",
          "idempotentHint",
          "openWorldHint",
          "$schema",
          "required",
          "properties");

  private ListEntryValidator() {}

  /**
   * Repairs faults that can have only one meaning: a null for "absent", and a missing input schema.
   */
  public static Json repair(ListKind kind, Json entry) {
    if (!entry.isObject()) {
      return entry;
    }
    Json repaired = withoutNulls(entry).update("annotations", ListEntryValidator::withoutNulls);
    return switch (kind) {
      case TOOLS ->
          repaired
              .update("inputSchema", ListEntryValidator::repairInputSchema)
              .update("outputSchema", ListEntryValidator::withoutNulls);
      case PROMPTS ->
          repaired.update("arguments", all -> all.map(ListEntryValidator::withoutNulls));
      default -> repaired;
    };
  }

  /** Returns what is wrong with an entry, or null if it is valid. */
  public static @Nullable String problem(ListKind kind, Json entry) {
    Shape own = kind == ListKind.TOOLS ? TOOL : kind == ListKind.PROMPTS ? PROMPT : RESOURCE;
    Shape keyed =
        object(
            Set.of(kind.key()),
            Map.of(kind.key(), is("a string with text", v -> !v.text().isEmpty())));
    String problem = both(keyed, both(NAMED, own)).problem(entry);
    return problem == null
        ? StrictClients.problem(entry)
        : problem.startsWith(".") ? problem.substring(1) : "it" + problem;
  }

  private static Json repairInputSchema(Json schema) {
    boolean untyped = !schema.isPresent() || (schema.isObject() && !schema.has("type"));
    return withoutNulls(untyped ? schema.with("type", "object") : schema);
  }

  private static Json withoutNulls(Json object) {
    for (String name : OPTIONAL) {
      if (object.get(name).kind() == Json.Kind.NULL) {
        object = object.without(name);
      }
    }
    return object;
  }

  private static Shape is(String what, Predicate<Json> test) {
    return value -> test.test(value) ? null : " must be " + what;
  }

  private static Shape oneOf(String... words) {
    return is(
        '"' + String.join("\" or \"", words) + '"', v -> Arrays.asList(words).contains(v.text()));
  }

  private static Shape both(Shape first, Shape second) {
    return value -> {
      String problem = first.problem(value);
      return problem != null ? problem : second.problem(value);
    };
  }

  private static Shape listOf(Shape item) {
    return value -> {
      for (Json each : value.items()) {
        String problem = item.problem(each);
        if (problem != null) {
          return "[]" + problem;
        }
      }
      return value.isArray() ? null : " must be a list";
    };
  }

  private static Shape object(Set<String> required, Map<String, Shape> members) {
    return both(
        OBJECT,
        value -> {
          for (Map.Entry<String, Shape> member : members.entrySet()) {
            String name = member.getKey();
            String problem =
                value.has(name) || required.contains(name)
                    ? member.getValue().problem(value.get(name))
                    : null;
            if (problem != null) {
              return "." + name + problem;
            }
          }
          return null;
        });
  }
}
