package io.mcpvisor.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Walks a JSON Schema and follows its references, as far as needed to find one that clients refuse.
 */
public final class JsonSchema {
  /** A test of one subschema. It returns what is wrong, in words that follow "it", or else null. */
  public interface Check {
    @Nullable String problem(Json subschema);
  }

  private static final Set<String> WITH_ONE =
      Set.of(
          "not",
          "if",
          "then",
          "else",
          "items",
          "additionalItems",
          "contains",
          "propertyNames",
          "additionalProperties",
          "unevaluatedProperties",
          "unevaluatedItems");
  private static final Set<String> WITH_LIST =
      Set.of("allOf", "anyOf", "oneOf", "prefixItems", "items");
  private static final Set<String> WITH_NAMED =
      Set.of("properties", "patternProperties", "dependentSchemas", "dependencies");

  /** Keywords whose values are data, in which {@code $id} means nothing. */
  public static final Set<String> DATA = Set.of("default", "const", "enum", "examples");

  private static final int MAX_REFERENCES_IN_A_ROW = 100;

  /** A subschema, and the schema with an {@code $id} against which its references are resolved. */
  private record Place(Json schema, Json resource) {}

  private final Json root;

  /**
   * The subschemas that have an {@code $id} or an anchor, by the text with which a reference names
   * them.
   */
  private final Map<String, Json> named = new HashMap<>();

  /** The same, with each anchor behind the id of its schema. */
  private final Map<String, Json> scoped = new HashMap<>();

  private final IdentityHashMap<Json, Map<String, Json>> members = new IdentityHashMap<>();

  /** An id or anchor that is malformed, or that two different subschemas have. */
  private @Nullable String badName;

  public JsonSchema(Json schema) {
    this.root = schema.copy(); // A walk parses every part, and the catalog must not keep those.
    collectNames(root, "");
  }

  /** Returns whether a schema takes only objects, by its own type or by that which it refers to. */
  public static boolean isOfObjects(Json schema) {
    if (schema.has("type") || !schema.has("$ref")) {
      return schema.get("type").text().equals("object");
    }
    JsonSchema walker = new JsonSchema(schema);
    return walker
        .follow(new Place(walker.root, walker.root))
        .schema
        .get("type")
        .text()
        .equals("object");
  }

  /** Returns the subschemas that have an {@code $id}, by that id. */
  public static Map<String, Json> idsIn(Json schema) {
    if (!schema.toString().contains("$id")) {
      return Map.of();
    }
    Map<String, Json> ids = new JsonSchema(schema).named;
    ids.keySet().removeIf(name -> name.startsWith("#"));
    return ids;
  }

  /** Returns what a subschema's {@code $ref} names, which may be another reference, or missing. */
  public Json targetOf(Json subschema) {
    return resolve(subschema.get("$ref").text(), root).schema;
  }

  /** Returns the first problem of a subschema that is in use, or a reference that leads nowhere. */
  public @Nullable String firstProblem(Check check) {
    if (badName != null) {
      return "has the id or anchor " + Text.quoted(badName) + ", which is malformed or not unique";
    }
    Set<Json> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Place> open = new ArrayDeque<>(List.of(new Place(root, root)));
    while (!open.isEmpty()) {
      Place place = open.remove();
      Json schema = place.schema;
      if (!seen.add(schema)) {
        continue;
      }
      String problem = check.problem(schema);
      if (problem != null) {
        return problem;
      }
      Json resource =
          schema.get("$id").isString() && !schema.get("$id").text().startsWith("#")
              ? schema
              : place.resource;
      if (schema.get("$ref").isString()) {
        Place target = resolve(schema.get("$ref").text(), resource);
        if (!endsInSchema(target)) {
          return "has the $ref "
              + Text.quoted(schema.get("$ref").text())
              + ", which leads to no schema";
        }
        open.add(target);
      }
      schema
          .fields()
          .forEach(
              (keyword, value) ->
                  childrenOf(keyword, value)
                      .forEach(child -> open.add(new Place(child, resource))));
    }
    return null;
  }

  private static Collection<Json> childrenOf(String keyword, Json value) {
    if (WITH_NAMED.contains(keyword)) {
      return value.fields().values().stream()
          .filter(each -> !(keyword.equals("dependencies") && each.isArray()))
          .toList();
    } else if (value.isArray() && WITH_LIST.contains(keyword)) {
      return value.items();
    }
    return WITH_ONE.contains(keyword) ? List.of(value) : List.of();
  }

  private boolean endsInSchema(Place target) {
    Json end = follow(target).schema;
    return end.isObject() || end.kind() == Json.Kind.BOOLEAN;
  }

  private Place follow(Place place) {
    for (int i = 0; i < MAX_REFERENCES_IN_A_ROW; i++) {
      if (!place.schema.get("$ref").isString()) {
        return place;
      }
      place = resolve(place.schema.get("$ref").text(), place.resource);
    }
    return new Place(Json.MISSING, root);
  }

  private Place resolve(String reference, Json resource) {
    String[] parts = reference.split("#", 2);
    Json start = parts[0].isEmpty() ? resource : named.getOrDefault(parts[0], Json.MISSING);
    String fragment = parts.length == 1 || parts[1].equals("/") ? "" : parts[1];
    if (!fragment.isEmpty() && !fragment.startsWith("/")) {
      return new Place(
          start.isMissing() ? start : named.getOrDefault("#" + fragment, Json.MISSING), start);
    }
    Json found = start;
    for (String step : fragment.isEmpty() ? new String[0] : fragment.substring(1).split("/", -1)) {
      try {
        String name =
            URLDecoder.decode(step.replace("+", "%2B"), UTF_8)
                .replace("~1", "/")
                .replace("~0", "~");
        found = members.computeIfAbsent(found, JsonSchema::byName).getOrDefault(name, Json.MISSING);
      } catch (IllegalArgumentException badEscape) {
        found = Json.MISSING;
      }
    }
    return new Place(found, start);
  }

  private static Map<String, Json> byName(Json container) {
    Map<String, Json> all = container.fields();
    container.items().forEach(item -> all.put(Integer.toString(all.size()), item));
    return all;
  }

  private void collectNames(Json value, String outerId) {
    String id = value.get("$id").isString() ? value.get("$id").text() : outerId;
    value.items().forEach(item -> collectNames(item, id));
    value
        .fields()
        .forEach(
            (keyword, member) -> {
              if (member.isString() && keyword.equals("$id")) {
                name(member.text().replaceFirst("#$", ""), "", value, isId(member.text()));
              } else if (member.isString()
                  && (keyword.equals("$anchor") || keyword.equals("$dynamicAnchor"))) {
                name("#" + member.text(), id, value, member.text().matches("[A-Za-z_][\\w.-]*+"));
              } else if (!DATA.contains(keyword)) {
                collectNames(member, id);
              }
            });
  }

  /** An anchor need be unique only within the schema whose id is {@code scope}. */
  private void name(String name, String scope, Json subschema, boolean isValid) {
    named.put(name, subschema);
    Json other = scoped.put(scope + name, subschema);
    if (!isValid || (other != null && !other.equals(subschema))) {
      badName = name;
    }
  }

  private static boolean isId(String text) {
    return !text.matches("(?i)urn:[^:]*+");
  }
}
