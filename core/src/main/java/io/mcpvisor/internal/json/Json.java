package io.mcpvisor.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable JSON value, held as a view of the bytes that it was read from. An edited value
 * shares the bytes of every part that the edit did not touch. So spacing, escapes and long numbers
 * are preserved, and a large payload is never decoded or copied. A value's text never contains a
 * line break.
 *
 * <p>{@link #get} returns {@link #MISSING} for an absent member and for a value that is not an
 * object, so calls can be chained with no checks.
 */
public final class Json {
  /** The type of a value. */
  public enum Kind {
    OBJECT,
    ARRAY,
    STRING,
    NUMBER,
    BOOLEAN,
    NULL,
    MISSING;

    boolean isContainer() {
      return this == OBJECT || this == ARRAY;
    }
  }

  /** An object's member or an array's item, with the source text before and after its value. */
  record Member(String name, Slice before, Json value, Slice after) {}

  public static final int DEFAULT_MAX_NESTING = 500;
  public static final Json MISSING = new Json(Kind.MISSING, Slice.EMPTY, null);
  public static final Json NULL = literal(Kind.NULL, "null");
  public static final Json EMPTY_OBJECT = new Json(Kind.OBJECT, null, List.of());

  private static final Json TRUE = literal(Kind.BOOLEAN, "true");
  private static final Json FALSE = literal(Kind.BOOLEAN, "false");
  private static final Slice PUNCTUATION = Slice.of("{}[],");

  private final Kind kind;

  /** Null for a container that was built or edited. */
  private final @Nullable Slice source;

  /** Scanned on first use. Racing threads compute equal immutable lists, so no lock is needed. */
  private @Nullable List<Member> members;

  Json(Kind kind, @Nullable Slice source, @Nullable List<Member> members) {
    this.kind = kind;
    this.source = source;
    this.members = members;
  }

  /** Parses a whole document. The caller must not use {@code bytes} afterwards. */
  public static Json parse(byte[] bytes, int maxNesting) throws JsonException {
    return JsonScanner.whole(bytes, maxNesting);
  }

  public static Json parse(String text) throws JsonException {
    return parse(text.getBytes(UTF_8), DEFAULT_MAX_NESTING);
  }

  /** Parses the value that starts at {@code from}, and ignores the text after it. */
  public static Json parseFirst(byte[] bytes, int from, int maxNesting) throws JsonException {
    return JsonScanner.first(bytes, from, maxNesting);
  }

  /**
   * Converts strings, numbers, booleans, instants, and maps, collections and arrays of them.
   *
   * @throws IllegalArgumentException for anything else
   */
  public static Json of(@Nullable Object value) {
    if (value == null) {
      return NULL;
    } else if (value instanceof Json json) {
      return json;
    } else if (value instanceof CharSequence || value instanceof Instant) {
      return literal(Kind.STRING, JsonStrings.quote(value.toString()));
    } else if (value instanceof Boolean flag) {
      return flag ? TRUE : FALSE;
    } else if (value instanceof Number number && isFinite(number)) {
      return literal(Kind.NUMBER, number.toString());
    } else if (value instanceof Object[] items) {
      return of(Arrays.asList(items));
    }
    List<Member> members = new ArrayList<>();
    if (value instanceof Map<?, ?> map) {
      map.forEach((name, item) -> members.add(named(String.valueOf(name), of(item))));
      return container(Kind.OBJECT, members);
    } else if (value instanceof Collection<?> items) {
      items.forEach(item -> members.add(new Member("", Slice.EMPTY, of(item), Slice.EMPTY)));
      return container(Kind.ARRAY, members);
    }
    throw new IllegalArgumentException(
        "JSON has no form for this "
            + value.getClass().getName()
            + ". Use strings, finite numbers, booleans, lists and maps.");
  }

  /** Returns an object with one member. Use {@link #with} to add more. */
  public static Json object(String name, @Nullable Object value) {
    return EMPTY_OBJECT.with(name, value);
  }

  public Kind kind() {
    return kind;
  }

  public boolean isObject() {
    return kind == Kind.OBJECT;
  }

  public boolean isArray() {
    return kind == Kind.ARRAY;
  }

  public boolean isString() {
    return kind == Kind.STRING;
  }

  public boolean isMissing() {
    return kind == Kind.MISSING;
  }

  /** Returns whether this value is neither missing nor null. */
  public boolean isPresent() {
    return kind != Kind.MISSING && kind != Kind.NULL;
  }

  public boolean isTrue() {
    return kind == Kind.BOOLEAN && toString().equals("true");
  }

  /** Returns the content of a string, or "" for any other kind of value. */
  public String text() {
    return source != null && isString()
        ? JsonStrings.unquote(source.bytes(), source.start(), source.end())
        : "";
  }

  /** Returns the value of a whole number, or {@code otherwise} for any other value. */
  public long asLong(long otherwise) {
    try {
      return kind == Kind.NUMBER ? Long.parseLong(toString()) : otherwise;
    } catch (NumberFormatException e) {
      double value = Double.parseDouble(toString());
      return value == Math.rint(value) ? (long) value : otherwise;
    }
  }

  /** Returns the member with this name. Of duplicates it returns the last, as JavaScript does. */
  public Json get(String name) {
    int index = indexOf(name);
    return index < 0 ? MISSING : members().get(index).value();
  }

  public boolean has(String name) {
    return indexOf(name) >= 0;
  }

  public boolean hasNameThat(Predicate<String> test) {
    List<Member> all = isObject() ? members() : List.of();
    for (int i = 0; i < all.size(); i++) {
      if (test.test(all.get(i).name())) {
        return true;
      }
    }
    return false;
  }

  public Map<String, Json> fields() {
    Map<String, Json> fields = new LinkedHashMap<>();
    if (isObject()) {
      members().forEach(member -> fields.put(member.name(), member.value()));
    }
    return fields;
  }

  public List<Json> items() {
    return isArray() ? members().stream().map(Member::value).toList() : List.of();
  }

  /** Returns a name that occurs twice in this object, or null if there is none. */
  public @Nullable String duplicateName() {
    if (isObject()) {
      Set<String> seen = new HashSet<>();
      for (Member member : members()) {
        if (!seen.add(member.name())) {
          return member.name();
        }
      }
    }
    return null;
  }

  /**
   * Returns whether this is an object that no other parser could read differently. It has no name
   * twice, and no member past the reader's limit, which is forwarded but shows as missing.
   */
  public boolean isWhollyReadObject() {
    return isObject()
        && duplicateName() == null
        && fields().values().stream().noneMatch(Json::isMissing);
  }

  /**
   * Returns a copy with a member replaced in place, or added at the end. Null and {@link #MISSING}
   * remove the member. If this value is not an object, it is treated as an empty object.
   */
  public Json with(String name, @Nullable Object value) {
    Json json = value == null ? MISSING : of(value);
    int index = indexOf(name);
    if (index < 0 && json.isMissing()) {
      return this;
    }
    List<Member> edited = new ArrayList<>(isObject() ? members() : List.of());
    if (json.isMissing()) {
      edited.removeIf(member -> member.name().equals(name));
    } else if (index < 0) {
      edited.add(named(name, json));
    } else {
      Member old = edited.get(index);
      edited.set(index, new Member(name, old.before(), json, old.after()));
    }
    return container(Kind.OBJECT, edited);
  }

  public Json without(String name) {
    return with(name, null);
  }

  /** Returns a copy in which {@code edit} has been applied to one member. */
  @SuppressWarnings("ReferenceEquality") // Comparing texts would read a whole payload.
  public Json update(String name, UnaryOperator<Json> edit) {
    Json old = get(name);
    Json edited = edit.apply(old);
    return edited == old ? this : with(name, edited);
  }

  /** Returns a copy of this array in which {@code edit} has been applied to each item. */
  public Json map(UnaryOperator<Json> edit) {
    if (!isArray()) {
      return this;
    }
    List<Member> edited = new ArrayList<>();
    for (Member item : members()) {
      edited.add(new Member("", item.before(), edit.apply(item.value()), item.after()));
    }
    return container(Kind.ARRAY, edited);
  }

  /**
   * Returns a copy with one more item. If this value is not an array, it is treated as an empty
   * array.
   */
  public Json append(Json item) {
    List<Member> edited = new ArrayList<>(isArray() ? members() : List.of());
    edited.add(new Member("", Slice.EMPTY, item, Slice.EMPTY));
    return container(Kind.ARRAY, edited);
  }

  /** Returns the length of the text in bytes. */
  public int size() {
    if (source != null) {
      return source.length();
    }
    int size = 2 + Math.max(0, members().size() - 1);
    for (Member member : members()) {
      size += member.before().length() + member.value().size() + member.after().length();
    }
    return size;
  }

  /** Receives a value's text, piece by piece. */
  @FunctionalInterface
  public interface Sink {
    void write(byte[] bytes, int offset, int length);
  }

  public void writeTo(Sink sink) {
    if (source != null) {
      source.writeTo(sink);
      return;
    }
    int bracket = isObject() ? 0 : 2;
    sink.write(PUNCTUATION.bytes(), bracket, 1);
    boolean first = true;
    for (Member member : members()) {
      if (!first) {
        sink.write(PUNCTUATION.bytes(), 4, 1);
      }
      first = false;
      member.before().writeTo(sink);
      member.value().writeTo(sink);
      member.after().writeTo(sink);
    }
    sink.write(PUNCTUATION.bytes(), bracket + 1, 1);
  }

  /** Returns the text as a stream, which avoids copying a large value. */
  public JsonStream stream() {
    return new JsonStream(this);
  }

  /** Returns a copy that shares no bytes, so that keeping it keeps no larger message in memory. */
  public Json copy() {
    return isMissing() ? this : new Json(kind, new Slice(toBytes(), 0, size()), null);
  }

  public byte[] toBytes() {
    ByteBuffer out = ByteBuffer.wrap(new byte[size()]);
    writeTo(out::put);
    return out.array();
  }

  @Override
  public String toString() {
    return source != null ? source.toString() : new String(toBytes(), UTF_8);
  }

  /** Two values are equal if their text is equal, byte for byte. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Json that
        && size() == that.size()
        && Arrays.equals(toBytes(), that.toBytes());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(toBytes());
  }

  private int indexOf(String name) {
    if (!isObject()) {
      return -1;
    }
    List<Member> all = members();
    int index = all.size() - 1;
    while (index >= 0 && !all.get(index).name().equals(name)) {
      index--;
    }
    return index;
  }

  private List<Member> members() {
    List<Member> found = members;
    if (found == null) {
      found = JsonScanner.members(requireNonNull(source));
      members = found;
    }
    return found;
  }

  private static boolean isFinite(Number number) {
    return !(number instanceof Double || number instanceof Float)
        || Double.isFinite(number.doubleValue());
  }

  private static Member named(String name, Json value) {
    return new Member(name, Slice.of(JsonStrings.quote(name) + ':'), value, Slice.EMPTY);
  }

  private static Json container(Kind kind, List<Member> members) {
    return new Json(kind, null, List.copyOf(members));
  }

  private static Json literal(Kind kind, String text) {
    return new Json(kind, Slice.of(text), null);
  }
}
