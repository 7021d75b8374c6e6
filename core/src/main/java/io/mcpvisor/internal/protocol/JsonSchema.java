package io.mcpvisor.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.net.URI;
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

  /** Keywords whose members have names of the author's choice, such as "default". */
  private static final Set<String> BY_NAME =
      Set.of("$defs", "definitions", "properties", "patternProperties", "dependencies");

  /** Keywords whose values are data, in which {@code $id} means nothing. */
  public static final Set<String> DATA = Set.of("default", "const", "enum", "examples");

  private static final int MAX_REFERENCES_IN_A_ROW = 100;

  /** Each id and anchor below an id repeats it, so a long one would take much time and memory. */
  private static final int MAX_ID_LENGTH = 2048;

  private final Json root;
  private final String rootId;

  /** The subschemas that have an {@code $id} or an anchor, by the URI that names each. */
  private final Map<String, Json> named = new HashMap<>();

  /** The base URI of each subschema that has a {@code $ref}. */
  private final IdentityHashMap<Json, String> bases = new IdentityHashMap<>();

  private final IdentityHashMap<Json, Map<String, Json>> members = new IdentityHashMap<>();

  /** An id or anchor that is malformed, or that is given twice. */
  private @Nullable String badName;

  public JsonSchema(Json schema) {
    this.root = schema.copy(); // A walk parses every part, and the catalog must not keep those.
    this.rootId = baseOf(root, "");
    collectNames(root, "");
  }

  /** Returns whether a schema takes only objects, by its own type or by that which it refers to. */
  public static boolean isOfObjects(Json schema) {
    if (schema.has("type") || !schema.has("$ref")) {
      return schema.get("type").text().equals("object");
    }
    JsonSchema walker = new JsonSchema(schema);
    return walker.follow(walker.root).get("type").text().equals("object");
  }

  /** Returns the subschemas that have an {@code $id}, by that id. */
  public static Map<String, Json> idsIn(Json schema) {
    if (!schema.toString().contains("$id")) {
      return Map.of();
    }
    Map<String, Json> ids = new JsonSchema(schema).named;
    ids.keySet().removeIf(name -> name.contains("#"));
    return ids;
  }

  /** Returns what a subschema's {@code $ref} names, which may be another reference, or missing. */
  public Json targetOf(Json subschema) {
    String reference = subschema.get("$ref").text();
    String[] parts = reference.split("#", 2);
    String id = resolve(bases.getOrDefault(subschema, rootId), parts[0]);
    String fragment = parts.length == 1 || parts[1].equals("/") ? "" : parts[1];
    // Ajv removes dot segments and a fragment from the base of a reference, but not from every id.
    if ((id.contains("./") && !reference.startsWith("#"))
        || (reference.isEmpty() && root.get("$id").text().matches("[^#]*+#.+"))) {
      return Json.MISSING;
    } else if (!fragment.isEmpty() && !fragment.startsWith("/")) {
      return named.getOrDefault(id + "#" + fragment, Json.MISSING);
    }
    return at(fragment, id.equals(rootId) ? root : named.getOrDefault(id, Json.MISSING));
  }

  /** Returns the first problem of a subschema that is in use, or a reference that leads nowhere. */
  public @Nullable String firstProblem(Check check) {
    if (badName != null) {
      return "has the id or anchor " + Text.quoted(badName) + ", which is malformed or not unique";
    }
    Set<Json> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Json> open = new ArrayDeque<>(List.of(root));
    while (!open.isEmpty()) {
      Json schema = open.remove();
      if (!seen.add(schema)) {
        continue;
      }
      String problem = check.problem(schema);
      if (problem != null) {
        return problem;
      }
      if (schema.get("$ref").isString()) {
        Json target = targetOf(schema);
        if (!endsInSchema(target)) {
          return "has the $ref "
              + Text.quoted(schema.get("$ref").text())
              + ", which leads to no schema";
        }
        open.add(target);
      }
      schema.fields().forEach((keyword, value) -> open.addAll(childrenOf(keyword, value)));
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

  private boolean endsInSchema(Json target) {
    Json end = follow(target);
    return end.isObject() || end.kind() == Json.Kind.BOOLEAN;
  }

  private Json follow(Json schema) {
    for (int i = 0; i < MAX_REFERENCES_IN_A_ROW; i++) {
      if (!schema.get("$ref").isString()) {
        return schema;
      }
      schema = targetOf(schema);
    }
    return Json.MISSING;
  }

  private Json at(String pointer, Json start) {
    Json found = start;
    for (String step : pointer.isEmpty() ? new String[0] : pointer.substring(1).split("/", -1)) {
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
    return found;
  }

  private static Map<String, Json> byName(Json container) {
    Map<String, Json> all = container.fields();
    container.items().forEach(item -> all.put(Integer.toString(all.size()), item));
    return all;
  }

  private void collectNames(Json value, String outerBase) {
    String base = baseOf(value, outerBase);
    if (base.length() > MAX_ID_LENGTH) {
      badName = base;
      return;
    } else if (value.get("$ref").isString()) {
      bases.put(value, base);
    }
    value.items().forEach(item -> collectNames(item, base));
    value
        .fields()
        .forEach(
            (keyword, member) -> {
              if (member.isString() && keyword.equals("$id")) {
                // Before 2019-09, an anchor was an id with a fragment.
                String anchor = member.text().replaceFirst("^[^#]*+(#$)?", "");
                name(base + anchor, value, isId(base + anchor));
              } else if (member.isString()
                  && (keyword.equals("$anchor") || keyword.equals("$dynamicAnchor"))) {
                name(
                    base + "#" + member.text(), value, member.text().matches("[A-Za-z_][\\w.-]*+"));
              } else if (BY_NAME.contains(keyword)) {
                member.fields().values().forEach(subschema -> collectNames(subschema, base));
              } else if (!DATA.contains(keyword)) {
                collectNames(member, base);
              }
            });
  }

  private void name(String uri, Json subschema, boolean isValid) {
    boolean isAnchorOfRoot =
        uri.contains("#") && subschema.equals(root); // Ajv finds no such anchor.
    if (!isValid || (!isAnchorOfRoot && named.put(uri, subschema) != null)) {
      badName = uri;
    }
  }

  private static String baseOf(Json schema, String outerBase) {
    return resolve(outerBase, schema.get("$id").text().split("#", 2)[0]);
  }

  /** Resolves a URI that has no fragment. Text that is no URI stays as it is. */
  private static String resolve(String base, String uri) {
    try {
      return uri.isEmpty() || base.isEmpty()
          ? base + uri
          : URI.create(base).resolve(uri).toString();
    } catch (IllegalArgumentException notUri) {
      return uri;
    }
  }

  private static boolean isId(String uri) {
    return !uri.matches("(?i)urn:[^:]*+|\\w++://[^/]*+/\\.\\./.*+");
  }
}
