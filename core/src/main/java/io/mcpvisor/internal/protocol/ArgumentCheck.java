package io.mcpvisor.internal.protocol;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds arguments that plainly break a tool's schema. It reads only {@code type}, {@code enum},
 * {@code required}, {@code properties}, {@code items} and a false {@code additionalProperties}, and
 * leaves the rest to the server.
 */
public final class ArgumentCheck {
  private ArgumentCheck() {}

  /** Returns the first fault as a clause, or nothing if none is found. */
  public static Optional<String> problem(Json schema, Json arguments) {
    return problem("arguments", schema, arguments.isPresent() ? arguments : Json.EMPTY_OBJECT);
  }

  private static Optional<String> problem(String path, Json schema, Json value) {
    Json type = schema.get("type");
    List<Json> types = type.isString() ? List.of(type) : type.items();
    List<Json> choices = schema.get("enum").items();
    if (!value.isPresent()) {
      return Optional.empty(); // Many servers take null for a value that is left out.
    } else if (!types.isEmpty() && types.stream().noneMatch(each -> isOfType(value, each.text()))) {
      return Optional.of(path + " must be of the type " + type);
    } else if (value.isString()
        && !choices.isEmpty()
        && choices.stream().noneMatch(each -> each.text().equals(value.text()))) {
      return Optional.of(path + " must be one of the values in its enum");
    }
    return value.isObject()
        ? problemOfMembers(path, schema, value)
        : value.items().stream()
            .filter(item -> !schema.has("prefixItems"))
            .flatMap(item -> problem(path + "[]", schema.get("items"), item).stream())
            .findFirst();
  }

  private static Optional<String> problemOfMembers(String path, Json schema, Json value) {
    Json properties = schema.get("properties");
    boolean isClosed =
        schema.get("additionalProperties").equals(Json.of(false))
            && !schema.has("patternProperties");
    Stream<String> missing =
        schema.get("required").items().stream()
            .map(Json::text)
            // Zod lists a property that has a default as required.
            .filter(name -> !value.has(name) && !properties.get(name).has("default"))
            .map(name -> path + " must have " + Text.quoted(name));
    Stream<String> wrong =
        value.fields().entrySet().stream()
            .flatMap(
                member ->
                    isClosed && !properties.has(member.getKey())
                        ? Stream.of(path + " must not have " + Text.quoted(member.getKey()))
                        : problem(
                            path + "." + Text.shorten(member.getKey(), 100),
                            properties.get(member.getKey()),
                            member.getValue())
                            .stream());
    return Stream.concat(missing, wrong).findFirst();
  }

  private static boolean isOfType(Json value, String type) {
    return switch (type) {
      case "integer", "number" -> value.kind() == Json.Kind.NUMBER;
      case "object", "array", "string", "boolean", "null" ->
          value.kind().name().equalsIgnoreCase(type);
      default -> true;
    };
  }
}
