package io.mcpvisor.internal.fuzz;

import io.mcpvisor.internal.json.Json.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;

/**
 * JSON that Jackson has parsed in full: the model for {@code Json}.
 *
 * @param text a string's content, or another scalar as written, so that numbers stay exact
 * @param source the {@link Octets} that it was read from; null if it was built or edited
 */
public record JsonTree(Kind kind, String text, List<Member> members, String source) {
  /** An array's items have empty names. */
  public record Member(String name, JsonTree value) {}

  public static final JsonTree MISSING = new JsonTree(Kind.MISSING, "", List.of(), null);

  private static final JsonFactory STRICT =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNumberLength(Integer.MAX_VALUE).build())
          .build();

  /** Empty unless the text is exactly one value. */
  public static Optional<JsonTree> parse(String octets) {
    String flat = octets.replace('\n', ' ').replace('\r', ' ');
    try (JsonParser parser = STRICT.createParser(ObjectReadContext.empty(), Octets.bytes(octets))) {
      JsonTree tree = parser.nextToken() == null ? null : read(parser, flat);
      return parser.nextToken() == null ? Optional.ofNullable(tree) : Optional.empty();
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  /**
   * RFC 8259 allows half of a surrogate pair in a name, and JavaScript writes it. Jackson refuses.
   */
  public static boolean isBeyondJackson(String octets) {
    try (JsonParser parser = STRICT.createParser(ObjectReadContext.empty(), Octets.bytes(octets))) {
      while (parser.nextToken() != null) {
        parser.finishToken();
      }
      return false;
    } catch (JacksonException e) {
      return e.getOriginalMessage().matches("(?s).*surrogate.* in property name.*");
    }
  }

  public static JsonTree string(String text) {
    return new JsonTree(Kind.STRING, text, List.of(), null);
  }

  public JsonTree get(String name) {
    int index = lastIndexOf(name);
    return index < 0 ? MISSING : members.get(index).value;
  }

  public JsonTree with(String name, JsonTree value) {
    int index = lastIndexOf(name);
    List<Member> edited = new ArrayList<>(kind == Kind.OBJECT ? members : List.of());
    if (value.kind == Kind.MISSING) {
      if (!edited.removeIf(member -> member.name.equals(name))) {
        return this;
      }
    } else if (index < 0) {
      edited.add(new Member(name, value));
    } else {
      edited.set(index, new Member(name, value));
    }
    return new JsonTree(Kind.OBJECT, "", edited, null);
  }

  /** Edits the value at a path. If that changes nothing, the path is not created. */
  public JsonTree at(List<String> path, UnaryOperator<JsonTree> edit) {
    if (path.isEmpty()) {
      return edit.apply(this);
    }
    JsonTree old = get(path.get(0));
    JsonTree edited = old.at(path.subList(1, path.size()), edit);
    return edited.equals(old) ? this : with(path.get(0), edited);
  }

  public List<JsonTree> items() {
    return kind == Kind.ARRAY ? members.stream().map(Member::value).toList() : List.of();
  }

  public static JsonTree array(List<JsonTree> items) {
    return new JsonTree(
        Kind.ARRAY, "", items.stream().map(item -> new Member("", item)).toList(), null);
  }

  public int depth() {
    return kind == Kind.OBJECT || kind == Kind.ARRAY
        ? 1 + members.stream().mapToInt(member -> member.value.depth()).max().orElse(0)
        : 0;
  }

  static String quote(String name) {
    return Octets.encode(
        '"' + name.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"');
  }

  private int lastIndexOf(String name) {
    return kind == Kind.OBJECT ? members.stream().map(Member::name).toList().lastIndexOf(name) : -1;
  }

  private static JsonTree read(JsonParser parser, String source) {
    JsonToken token = parser.currentToken();
    int start = (int) parser.currentTokenLocation().getByteOffset();
    List<Member> members = new ArrayList<>();
    while (token.isStructStart() && !parser.nextToken().isStructEnd()) {
      String name = "";
      if (token == JsonToken.START_OBJECT) {
        name = parser.currentName();
        parser.nextToken();
      }
      members.add(new Member(name, read(parser, source)));
    }
    String text = token.isStructStart() ? "" : parser.getString();
    int end =
        token.isStructStart() || token == JsonToken.VALUE_STRING
            ? (int) parser.currentLocation().getByteOffset()
            : start + text.length();
    Kind kind =
        switch (token) {
          case START_OBJECT -> Kind.OBJECT;
          case START_ARRAY -> Kind.ARRAY;
          case VALUE_STRING -> Kind.STRING;
          case VALUE_TRUE, VALUE_FALSE -> Kind.BOOLEAN;
          case VALUE_NULL -> Kind.NULL;
          default -> Kind.NUMBER;
        };
    return new JsonTree(kind, text, members, source.substring(start, end));
  }
}
