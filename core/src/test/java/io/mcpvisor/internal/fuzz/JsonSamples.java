package io.mcpvisor.internal.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.util.List;
import java.util.StringJoiner;

/** Writes JSON, as {@link Octets}. Random bytes alone would seldom get past the first token. */
public final class JsonSamples {
  private static final List<String> NAMES =
      List.of("a", "_meta", "id", "name", "", "progressToken", "é😀", "q\"\\\n", "params");

  private static final List<String> SPACES = List.of("", "", "", " ", "\t", "\r", "\n", " \r\n ");
  private static final List<String> LITERALS =
      words("0 null true false -0 7 1.50 1e400 -2.5E-7 0e+0 123456789012345678901234567890");
  private static final List<String> WRONG_LITERALS =
      words("01 - 1. .5 1e 1e+ +1 -01 0x1 NaN tru nulll True 'a' /**/1 , ] }");

  /** Escapes, the first and last letter of each length, and the neighbours of special bytes. */
  private static final List<String> LETTERS =
      words(
          Octets.encode(
              "\\\" \\\\ \\/ \\b \\f \\n \\r \\t \\u0000 \\u0022 \\u00E9 \\ud83d\\uDE00 \\\\\\\" "
                  + "\u0080 \u07FF \u0800 \uD7FF \uE000 \uFFFF \uD800\uDC00 \uDBFF\uDFFF "
                  + "\u007F ! # [ ] { } , : \u00A2 \u071C \u2028 \uFEFF"));

  /** Broken escapes, control characters, and UTF-8 that is cut, too long or out of range. */
  private static final List<String> WRONG_LETTERS =
      words(
          "\" \\ \\x \\u12 \\u00g0 \\ud800 \\udc00 \0 \n \r \t \37 \200 \277 \303 \342\202 "
              + "\360\237\230 \300\242 \301\251 \340\200\200 \355\240\200 \360\200\200\200 "
              + "\364\220\200\200 \367\277\277\277 \370 \377");

  private final FuzzedDataProvider data;
  private int faultsLeft;
  private int valuesLeft = 40;

  private JsonSamples(FuzzedDataProvider data, int faults) {
    this.data = data;
    this.faultsLeft = faults;
  }

  public static JsonSamples valid(FuzzedDataProvider data) {
    return new JsonSamples(data, 0);
  }

  /** With one fault at most, since a second would hide that the first was overlooked. */
  public static JsonSamples nearlyValid(FuzzedDataProvider data) {
    return new JsonSamples(data, 1);
  }

  public String value() {
    return switch (valuesLeft-- > 0 ? data.consumeInt(0, 4) : 0) {
      case 0 -> data.pickValue(isFaultDue() ? WRONG_LITERALS : LITERALS);
      case 1, 2 -> string();
      case 3 -> object(false);
      default -> array();
    };
  }

  /** A request, a notification, a result or an error. */
  public String message() {
    String id = member("id", data.consumeBoolean() ? string() : "" + data.consumeInt(0, 99));
    String call = member("method", "\"m\"") + "," + member("params", object(true));
    String body =
        switch (data.consumeInt(0, 4)) {
          case 0 -> id + "," + call;
          case 1 -> call;
          case 2 -> id + "," + member("method", "\"ping\"");
          case 3 -> member("result", value()) + "," + id;
          default -> id + "," + member("error", object(false));
        };
    String version = member("jsonrpc", "\"2.0\"");
    return "{" + (data.consumeBoolean() ? version + "," + body : body + "," + version) + "}";
  }

  /** The text with a few bytes replaced, or with its end cut off. */
  public String damage(String text) {
    int start = data.consumeInt(0, text.length());
    int end = Math.min(text.length(), start + data.consumeInt(0, 2));
    return text.substring(0, start)
        + (data.consumeInt(0, 3) == 3 ? "" : Octets.any(data, 2) + text.substring(end));
  }

  /** A letter that is special to a scanner of strings, right or wrong. */
  public static String letter(FuzzedDataProvider data) {
    return data.pickValue(data.consumeBoolean() ? WRONG_LETTERS : LETTERS);
  }

  /** A name. Mostly one of two, so that edits meet them and objects have them twice. */
  public static String name(FuzzedDataProvider data) {
    return NAMES.get(data.consumeInt(0, data.consumeInt(0, 3) == 3 ? NAMES.size() - 1 : 1));
  }

  public String space() {
    return data.pickValue(SPACES);
  }

  /** Plain runs of any length put each special letter at each offset in a word of memory. */
  private String string() {
    StringBuilder text = new StringBuilder("\"");
    for (int runs = data.consumeInt(0, 5); runs > 0; runs--) {
      text.append("x".repeat(data.consumeInt(0, 34)));
      text.append(data.pickValue(isFaultDue() ? WRONG_LETTERS : LETTERS));
    }
    return text + "x".repeat(data.consumeInt(0, 18)) + '"';
  }

  private String object(boolean distinctNames) {
    StringJoiner members = new StringJoiner(",", "{", "}").setEmptyValue("{" + space() + "}");
    for (int left = data.consumeInt(0, 4); left > 0; left--) {
      if (distinctNames) {
        members.add(member(NAMES.get(left - 1), value()));
      } else if (data.consumeInt(0, 3) == 3) {
        members.add(spaced(string()) + ":" + spaced(value()));
      } else {
        members.add(member(name(data), value()));
      }
    }
    return members.toString();
  }

  private String array() {
    StringJoiner items = new StringJoiner(",", "[", "]").setEmptyValue("[" + space() + "]");
    for (int left = data.consumeInt(0, 4); left > 0; left--) {
      items.add(spaced(value()));
    }
    return items.toString();
  }

  private String member(String name, String value) {
    String key = JsonTree.quote(name);
    return spaced(data.consumeInt(0, 7) == 7 ? key.replace("i", "\\u0069") : key)
        + ":"
        + spaced(value);
  }

  private String spaced(String token) {
    return space() + token + space();
  }

  private boolean isFaultDue() {
    return faultsLeft > 0 && data.consumeInt(0, 3) == 3 && faultsLeft-- > 0;
  }

  private static List<String> words(String text) {
    return List.of(text.split(" ", -1));
  }
}
