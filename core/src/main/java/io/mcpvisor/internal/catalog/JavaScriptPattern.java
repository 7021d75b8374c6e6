package io.mcpvisor.internal.catalog;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks a regular expression against JavaScript's grammar with the flag {@code u}, as Ajv compiles
 * it. That grammar refuses much that Python, Go and Java take, so {@link Pattern} cannot decide.
 */
final class JavaScriptPattern {
  private static final String CHARACTER_ESCAPE =
      "\\\\(?:[fnrtv$^\\\\.*+?()\\[\\]{}|/]|0(?!\\d)|c[A-Za-z]|x\\p{XDigit}{2}|u\\p{XDigit}{4}|u\\{\\p{XDigit}{1,6}})";

  /**
   * A script needs "Script=" before its name, and the names of other dialects' classes are unknown.
   */
  private static final String CLASS_ESCAPE =
      "\\\\(?:[dDsSwW]|[pP]\\{(?:[CLMNPSZ][a-zC]?|\\w{1,20}=\\w{1,40}|[A-Z][A-Za-z]{1,20}_\\w{1,40}"
          + "|Letter|Number|Mark|Symbol|Punctuation|Separator|Emoji|Alpha(?:betic)?|(?:Upp|Low)er(?:case)?|ASCII|Any)})";

  private static final Pattern ATOM =
      Pattern.compile(
          "[^$^\\\\*+?()\\[\\]{}|]|\\\\[1-9]\\d{0,5}|\\\\k<[\\w$]{1,99}>|"
              + CHARACTER_ESCAPE
              + "|"
              + CLASS_ESCAPE);
  private static final Pattern NOT_REPEATABLE = Pattern.compile("[$^|]|\\\\[bB]");
  private static final Pattern LOOKAROUND = Pattern.compile("\\(\\?<?[=!]");
  private static final Pattern GROUP =
      Pattern.compile("\\((?:\\?:|\\?<[A-Za-z_$][\\w$]{0,99}>|(?!\\?))");
  private static final Pattern QUANTIFIER =
      Pattern.compile("(?:[*+?]|\\{(\\d{1,9})(?:,(\\d{1,9})?)?})\\??");
  private static final Pattern CLASS_START = Pattern.compile("\\[\\^?");
  private static final Pattern CLASS_END = Pattern.compile("]");
  private static final Pattern GROUP_END = Pattern.compile("\\)");
  private static final Pattern CLASS_MEMBER =
      Pattern.compile("([^\\\\\\]])|\\\\[b-]|" + CHARACTER_ESCAPE + "|(" + CLASS_ESCAPE + ")");
  private static final Pattern RANGE_DASH = Pattern.compile("-(?!])");

  private final String text;
  private final Matcher matcher;
  private int position;

  private JavaScriptPattern(String text) {
    this.text = text;
    this.matcher = ATOM.matcher(text);
  }

  static boolean isValid(String pattern) {
    return new JavaScriptPattern(pattern).readAll();
  }

  private boolean readAll() {
    Deque<Boolean> openGroups = new ArrayDeque<>(); // For each, whether a quantifier may follow it.
    while (position < text.length()) {
      boolean isRepeatable = false;
      if (take(LOOKAROUND)) {
        openGroups.push(false);
      } else if (take(GROUP)) {
        openGroups.push(true);
      } else if (!openGroups.isEmpty() && take(GROUP_END)) {
        isRepeatable = openGroups.pop();
      } else if (!take(NOT_REPEATABLE)) {
        isRepeatable = take(CLASS_START) ? readClass() : take(ATOM);
        if (!isRepeatable) {
          return false;
        }
      }
      if (isRepeatable
          && take(QUANTIFIER)
          && matcher.group(2) != null
          && Integer.parseInt(matcher.group(1)) > Integer.parseInt(matcher.group(2))) {
        return false;
      }
    }
    return openGroups.isEmpty();
  }

  private boolean readClass() {
    while (!take(CLASS_END)) {
      if (!take(CLASS_MEMBER)) {
        return false;
      }
      String from = matcher.group(1);
      boolean isClass = matcher.group(2) != null;
      if (take(RANGE_DASH)) {
        if (isClass || !take(CLASS_MEMBER) || matcher.group(2) != null) {
          return false;
        }
        String to = matcher.group(1);
        if (from != null && to != null && from.codePointAt(0) > to.codePointAt(0)) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean take(Pattern token) {
    boolean found = matcher.usePattern(token).region(position, text.length()).lookingAt();
    position = found ? matcher.end() : position;
    return found;
  }
}
