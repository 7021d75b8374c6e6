package io.mcpvisor.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json.Kind;
import io.mcpvisor.internal.json.Json.Member;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.core.json.JsonFactory;

/**
 * Checks JSON with Jackson and notes where its parts lie, in one pass that decodes no value. Only
 * the levels that routing reads are noted at once: the envelope, its objects, and {@code _meta}.
 */
final class JsonScanner {
  private static final int NOTED_LEVELS = 2;

  /** A note takes more memory than the text of a member, so their number needs a bound. */
  private static final int MAX_NOTED_MEMBERS = 100_000;

  private static final JsonFactory JACKSON =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .disable(TokenStreamFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private final byte[] bytes;
  private final int base;
  private final JsonParser parser;
  private final int maxNesting;

  /** Zero while an inner container is opened, which notes its own members only. */
  private final int notedLevels;

  private int notesLeft = MAX_NOTED_MEMBERS;

  private JsonScanner(Slice text, JsonParser parser, int maxNesting, int notedLevels) {
    this.bytes = text.bytes();
    this.base = text.start();
    this.parser = parser;
    this.maxNesting = maxNesting;
    this.notedLevels = notedLevels;
  }

  static Json whole(byte[] bytes, int maxNesting) throws JsonException {
    boolean marked =
        bytes.length >= 3
            && bytes[0] == (byte) 0xEF
            && bytes[1] == (byte) 0xBB
            && bytes[2] == (byte) 0xBF;
    int start = skipSpace(bytes, marked ? 3 : 0);
    Json value = first(bytes, start, maxNesting);
    int rest = skipSpace(bytes, start + value.size());
    if (rest < bytes.length) {
      throw new JsonException("more text follows the value, at byte " + rest, false);
    }
    return value;
  }

  static Json first(byte[] bytes, int from, int maxNesting) throws JsonException {
    Slice text = new Slice(bytes, from, bytes.length);
    try (JsonParser parser = open(text)) {
      if (parser.nextToken() == null) {
        throw new JsonException("there is no value", false);
      }
      int levels = parser.currentToken() == JsonToken.START_ARRAY ? NOTED_LEVELS + 1 : NOTED_LEVELS;
      Json value = new JsonScanner(text, parser, maxNesting, levels).root();
      if (parser.currentLocation().getLineNr() > 1) {
        flatten(bytes, from, Math.min(bytes.length, skipSpace(bytes, from) + value.size()));
      }
      return value;
    } catch (JacksonException e) {
      throw new JsonException(describe(e), false);
    }
  }

  /**
   * The members of a container that has been checked before. Past the bound, the rest is one last
   * member that is {@link Json#isMissing missing} to readers and still written out.
   */
  static List<Member> members(Slice container) {
    try (JsonParser parser = open(container)) {
      parser.nextToken();
      return new JsonScanner(container, parser, Integer.MAX_VALUE, 0).members(1);
    } catch (JsonException e) {
      throw new AssertionError("no limit was set", e);
    }
  }

  static String quote(String text) {
    StringBuilder quoted = new StringBuilder(text.length() + 2).append('"');
    JsonStringEncoder.getInstance().quoteAsString(text, quoted);
    return quoted.append('"').toString();
  }

  static String unquote(Slice string) {
    String content = new String(string.bytes(), string.start() + 1, string.length() - 2, UTF_8);
    if (content.indexOf('\\') < 0) {
      return content;
    }
    try (JsonParser parser = open(string)) {
      parser.nextToken();
      return parser.getString();
    }
  }

  private Json root() throws JsonException {
    JsonToken token = parser.currentToken();
    int start = tokenStart();
    if (token.isStructStart()) {
      List<Member> members = members(1);
      return new Json(kindOf(token), new Slice(bytes, start, tokenStart() + 1), members);
    }
    parser.finishToken();
    int end =
        token == JsonToken.VALUE_STRING
            ? base + (int) parser.currentLocation().getByteOffset()
            : start + parser.getStringLength();
    return new Json(kindOf(token), new Slice(bytes, start, end), null);
  }

  /** Reads from a container's opening bracket to its closing one. */
  private List<Member> members(int level) throws JsonException {
    checkNesting(level);
    List<Member> members = new ArrayList<>();
    int lead = tokenStart() + 1;
    JsonToken token = parser.nextToken();
    while (!token.isStructEnd()) {
      if (--notesLeft < 0 && notedLevels == 0) {
        skipRest(token, level);
        members.add(
            new Member(
                "",
                Slice.EMPTY,
                new Json(Kind.MISSING, slice(lead, tokenStart()), null),
                Slice.EMPTY));
        break;
      } else if (notesLeft < 0) {
        throw new JsonException("it has over " + MAX_NOTED_MEMBERS + " top-level members", true);
      }
      String name = "";
      if (token == JsonToken.PROPERTY_NAME) {
        name = parser.currentName();
        token = parser.nextToken();
      }
      Kind kind = kindOf(token);
      int start = tokenStart();
      List<Member> inner = null;
      if (kind == Kind.OBJECT
          && (level < notedLevels || (level == notedLevels && name.equals("_meta")))) {
        inner = members(level + 1);
      } else if (token.isStructStart()) {
        skip(level + 1);
      }
      // Jackson knows where a string ends only if it decodes it, so look back from the next token.
      token = parser.nextToken();
      int separator = token.isStructEnd() ? tokenStart() : trimSpace(tokenStart()) - 1;
      int end = trimSpace(separator);
      Json value = new Json(kind, new Slice(bytes, start, end), inner);
      members.add(new Member(name, slice(lead, start), value, slice(end, separator)));
      lead = separator + 1;
    }
    return List.copyOf(members);
  }

  private void skipRest(JsonToken current, int level) throws JsonException {
    if (current.isStructStart()) {
      skip(level + 1);
    }
    skip(level);
  }

  private void skip(int level) throws JsonException {
    checkNesting(level);
    for (int depth = level; depth >= level; ) {
      JsonToken token = parser.nextToken();
      if (token.isStructStart()) {
        checkNesting(++depth);
      } else if (token.isStructEnd()) {
        depth--;
      }
    }
  }

  private void checkNesting(int level) throws JsonException {
    if (level > maxNesting) {
      throw new JsonException(
          "it is nested more than " + maxNesting + " levels deep (the setting maxNesting)", true);
    }
  }

  private int tokenStart() {
    return base + (int) parser.currentTokenLocation().getByteOffset();
  }

  private Slice slice(int from, int to) {
    return from == to ? Slice.EMPTY : new Slice(bytes, from, to);
  }

  private int trimSpace(int end) {
    while (isSpace(bytes[end - 1])) {
      end--;
    }
    return end;
  }

  private static int skipSpace(byte[] bytes, int from) {
    while (from < bytes.length && isSpace(bytes[from])) {
      from++;
    }
    return from;
  }

  private static boolean isSpace(byte b) {
    return b == ' ' || b == '\n' || b == '\r' || b == '\t';
  }

  /** In valid JSON a line break stands only between tokens, where a space means the same. */
  private static void flatten(byte[] bytes, int start, int end) {
    for (int i = start; i < end; i++) {
      if (bytes[i] == '\n' || bytes[i] == '\r') {
        bytes[i] = ' ';
      }
    }
  }

  private static Kind kindOf(JsonToken token) {
    return switch (token) {
      case START_OBJECT -> Kind.OBJECT;
      case START_ARRAY -> Kind.ARRAY;
      case VALUE_STRING -> Kind.STRING;
      case VALUE_TRUE, VALUE_FALSE -> Kind.BOOLEAN;
      case VALUE_NULL -> Kind.NULL;
      default -> Kind.NUMBER;
    };
  }

  /** Jackson's first clause: what follows is advice about its own features. */
  private static String describe(JacksonException e) {
    String what = e.getOriginalMessage().split(": enable `| \\(for | \\(start marker|\n", 2)[0];
    return e.getLocation() == null ? what : what + ", at byte " + e.getLocation().getByteOffset();
  }

  static JsonParser open(Slice text) {
    return JACKSON.createParser(
        ObjectReadContext.empty(), text.bytes(), text.start(), text.length());
  }
}
