package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.JsonSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a tool's input schema says of one value: every subschema that may describe it. It serves one
 * match, on one thread.
 */
final class ArgumentSchema {
  /** With more subschemas than this, as in a loop of references, the value counts as unknown. */
  private static final int MAX_CHOICES = 200;

  /** Follows references. It reads the whole schema only at the first one, since that takes time. */
  private static final class Root {
    final Json json;
    @Nullable JsonSchema walker;

    Root(Json json) {
      this.json = json;
    }

    Json targetOf(Json subschema) {
      walker = walker == null ? new JsonSchema(json) : walker;
      return walker.targetOf(subschema);
    }
  }

  private final Root root;
  private final List<Json> choices;

  // Each item of a long list asks for the same parts.
  private final Map<String, ArgumentSchema> members = new HashMap<>();
  private @Nullable ArgumentSchema items;

  private ArgumentSchema(Root root, Stream<Json> written) {
    List<Json> all = new ArrayList<>(written.filter(schema -> !schema.isMissing()).toList());
    for (int i = 0; i < all.size() && all.size() <= MAX_CHOICES; i++) {
      Json schema = all.get(i);
      partsOf(schema).forEach(all::add);
      if (schema.has("$ref")) {
        all.add(root.targetOf(schema));
      }
    }
    this.root = root;
    this.choices =
        all.size() > MAX_CHOICES || all.stream().anyMatch(Json::isMissing) ? List.of() : all;
  }

  /** {@code inputSchema} is missing if nothing is known of the tool. */
  static ArgumentSchema of(Json inputSchema) {
    return new ArgumentSchema(new Root(inputSchema), Stream.of(inputSchema));
  }

  boolean isUnknown() {
    return choices.isEmpty();
  }

  ArgumentSchema items() {
    if (items == null) {
      items = new ArgumentSchema(root, choices.stream().map(schema -> schema.get("items")));
    }
    return items;
  }

  /**
   * A rule looks into the items of a list as it does into an object, so their members count too.
   */
  ArgumentSchema member(String name) {
    return members.computeIfAbsent(
        name,
        unused ->
            new ArgumentSchema(
                root,
                Stream.concat(choices.stream(), items().choices.stream())
                    .map(schema -> schema.get("properties").get(name))));
  }

  Stream<Json> defaults() {
    return choices.stream().map(schema -> schema.get("default")).filter(Json::isPresent);
  }

  boolean takesOnlyText() {
    return !isUnknown()
        && choices.stream()
            .filter(schema -> !schema.has("$ref") && partsOf(schema).findAny().isEmpty())
            .map(schema -> schema.get("type"))
            .flatMap(type -> type.isArray() ? type.items().stream() : Stream.of(type))
            .allMatch(type -> type.text().matches("string|null"));
  }

  private static Stream<Json> partsOf(Json schema) {
    return Stream.of("anyOf", "oneOf", "allOf")
        .flatMap(keyword -> schema.get(keyword).items().stream());
  }
}
