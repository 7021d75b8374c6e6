package io.mcpvisor.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import tools.jackson.core.io.JsonStringEncoder;

/** The text of JSON strings. Nearly all of a large message is one, so their check sets its cost. */
final class JsonStrings {
  // The states of the check. Each is also the place of its six bits in a row of STEPS.
  private static final int PLAIN = 0;
  private static final int ESCAPE = 6;
  private static final int FOUR_DIGITS_LEFT = 12;
  private static final int ONE_DIGIT_LEFT = 30;
  private static final int THREE_BYTES_LEFT = 36;
  private static final int TWO_BYTES_LEFT = 42;
  private static final int ONE_BYTE_LEFT = 48;
  private static final int CLOSED = 54;
  private static final int WRONG = 63;
  private static final int STATE_BITS = 6;
  private static final int STATE_MASK = 63;

  private static final String ESCAPES = "\"\\/bfnrt";
  private static final String ESCAPED = "\"\\/\b\f\n\r\t";

  /**
   * For each byte, the next state from every state. A step is then one shift and no branch, which
   * costs the same in text that is full of escapes and accents as in text that has none.
   */
  private static final long[] STEPS = new long[256];

  static {
    for (int b = 0; b < STEPS.length; b++) {
      for (int state = PLAIN; state < CLOSED; state += STATE_BITS) {
        STEPS[b] |= (long) step(state, b) << state;
      }
    }
  }

  private JsonStrings() {}

  /**
   * Where the string whose content starts at {@code from} ends. If it is not valid, the complement
   * of where it goes wrong, which is negative.
   */
  static int end(byte[] bytes, int from, int limit) {
    long state = PLAIN;
    for (int i = from; i < limit; i++) {
      state = STEPS[bytes[i] & 0xFF] >>> state;
      if ((state & STATE_MASK) >= CLOSED) {
        return (state & STATE_MASK) == CLOSED ? i + 1 : ~i;
      }
    }
    return ~limit;
  }

  static String quote(String text) {
    StringBuilder quoted = new StringBuilder(text.length() + 2).append('"');
    JsonStringEncoder.getInstance().quoteAsString(text, quoted);
    return quoted.append('"').toString();
  }

  /** The content of a string that has been checked. */
  static String unquote(byte[] bytes, int start, int end) {
    String raw = new String(bytes, start + 1, end - start - 2, UTF_8);
    int escape = raw.indexOf('\\');
    if (escape < 0) {
      return raw;
    }
    StringBuilder text = new StringBuilder(raw.length());
    int done = 0;
    for (; escape >= 0; escape = raw.indexOf('\\', done)) {
      text.append(raw, done, escape);
      char letter = raw.charAt(escape + 1);
      done = escape + (letter == 'u' ? 6 : 2);
      text.append(
          letter == 'u'
              ? (char) Integer.parseInt(raw, escape + 2, done, 16)
              : ESCAPED.charAt(ESCAPES.indexOf(letter)));
    }
    return text.append(raw, done, raw.length()).toString();
  }

  private static int step(int state, int b) {
    if (state == PLAIN) {
      return firstStep(b);
    } else if (state == ESCAPE) {
      return b == 'u' ? FOUR_DIGITS_LEFT : ESCAPES.indexOf(b) >= 0 ? PLAIN : WRONG;
    }
    boolean fits = state <= ONE_DIGIT_LEFT ? Character.digit(b, 16) >= 0 : (b & 0xC0) == 0x80;
    boolean isLast = state == ONE_DIGIT_LEFT || state == ONE_BYTE_LEFT;
    return !fits ? WRONG : isLast ? PLAIN : state + STATE_BITS;
  }

  private static int firstStep(int b) {
    if (b < 0x80) {
      return b == '"' ? CLOSED : b == '\\' ? ESCAPE : b < ' ' ? WRONG : PLAIN;
    } else if (b < 0xC0 || b >= 0xF8) {
      return WRONG;
    }
    return b < 0xE0 ? ONE_BYTE_LEFT : b < 0xF0 ? TWO_BYTES_LEFT : THREE_BYTES_LEFT;
  }
}
