package io.mcpvisor.internal.json;

import static java.util.Objects.requireNonNull;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;

/** JSON as unmodifiable maps and lists, for callers who should need no JSON library of ours. */
public final class JavaValues {
  /** The text has been checked, against limits of our own. */
  private static final JsonFactory JACKSON =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private JavaValues() {}

  /**
   * Whole numbers become {@link Long}, or {@link BigInteger} past that; others {@link BigDecimal}.
   */
  public static @Nullable Object of(Json json) {
    if (!json.isPresent()) {
      return null;
    }
    try (JsonParser parser = JACKSON.createParser(ObjectReadContext.empty(), json.toString())) {
      parser.nextToken();
      return read(parser);
    }
  }

  /** Empty for a value that is no object. */
  @SuppressWarnings("unchecked") // read() makes such a map of every object.
  public static Map<String, @Nullable Object> map(Json json) {
    return json.isObject() ? (Map<String, @Nullable Object>) requireNonNull(of(json)) : Map.of();
  }

  public static List<Map<String, @Nullable Object>> maps(Collection<Json> objects) {
    return objects.stream().map(JavaValues::map).toList();
  }

  private static @Nullable Object read(JsonParser parser) {
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          String name = parser.currentName();
          parser.nextToken();
          members.put(name, read(parser));
        }
        yield Collections.unmodifiableMap(members);
      }
      case START_ARRAY -> {
        List<@Nullable Object> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          items.add(read(parser));
        }
        yield Collections.unmodifiableList(items);
      }
      case VALUE_STRING -> parser.getString();
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NUMBER_INT -> whole(parser.getBigIntegerValue());
      case VALUE_NUMBER_FLOAT -> parser.getDecimalValue();
      default -> null;
    };
  }

  private static Number whole(BigInteger number) {
    return number.bitLength() < Long.SIZE ? (Number) number.longValue() : number;
  }
}
