package io.mcpvisor.internal.catalog;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks a regular expression against JavaScript's grammar with the flag {@code u}, as Ajv compiles
 * it. That grammar refuses much that Python, Go and Java take, so {@link Pattern} cannot decide.
 */
final class JavaScriptPattern {
  /** Two escapes that make a surrogate pair are one character. */
  private static final String CHARACTER_ESCAPE =
      "\\\\(?:[fnrtv$^\\\\.*+?()\\[\\]{}|/]|0(?!\\d)|c[A-Za-z]|x\\p{XDigit}{2}|u(?i:d[89ab])\\p{XDigit}{2}\\\\u(?i:d[c-f])\\p{XDigit}{2}|u\\p{XDigit}{4}|u\\{(?:10|\\p{XDigit})?\\p{XDigit}{1,4}})";

  /**
   * A script needs "Script=" before its name, and the names of other dialects' classes are unknown.
   */
  private static final String CLASS_ESCAPE =
      "\\\\(?:[dDsSwW]|[pP]\\{(?:C[cfnos]?|L[Clmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?"
          + "|(?:General_Category|gc|Script(?:_Extensions)?|scx?)=[A-Z]\\w{0,40}|[A-Z][A-Za-z]{1,20}_\\w{1,40}"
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
      Pattern.compile("[^\\\\\\]]|\\\\[b-]|" + CHARACTER_ESCAPE + "|(" + CLASS_ESCAPE + ")");
  private static final Pattern RANGE_DASH = Pattern.compile("-(?!])");

  private static final Pattern SCRIPT = Pattern.compile("\\\\[pP]\\{[Ss]\\w+=(\\w+)}");

  private final String text;
  private final Matcher matcher;

  /** The references that the groups so far allow: by number, and by name. */
  private final Set<String> groups = new HashSet<>();

  private final Set<String> references = new HashSet<>();
  private int capturingGroups;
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
        if (!addGroup(matcher.group())) {
          return false;
        }
        openGroups.push(true);
      } else if (!openGroups.isEmpty() && take(GROUP_END)) {
        isRepeatable = openGroups.pop();
      } else if (!take(NOT_REPEATABLE)) {
        isRepeatable = take(CLASS_START) ? readClass() : readAtom();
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
    return openGroups.isEmpty() && groups.containsAll(references);
  }

  /** Returns false if the group's name is taken. */
  private boolean addGroup(String opening) {
    if (!opening.equals("(?:")) {
      groups.add("\\" + ++capturingGroups);
    }
    return !opening.startsWith("(?<") || groups.add("\\k" + opening.substring(2));
  }

  private boolean readAtom() {
    if (!take(ATOM)) {
      return false;
    } else if (matcher.group().matches("\\\\[k1-9].*")) {
      references.add(matcher.group());
    }
    return !namesUnknownScript(matcher.group());
  }

  private static boolean namesUnknownScript(String token) {
    Matcher script = SCRIPT.matcher(token);
    try {
      return script.matches() && Character.UnicodeScript.forName(script.group(1)) == null;
    } catch (IllegalArgumentException unknown) {
      return true;
    }
  }

  /** Returns the code point that a member of a class stands for. */
  private static int codePointOf(String member) {
    if (!member.startsWith("\\")) {
      return member.codePointAt(0);
    }
    if (member.length() == 12) {
      return Character.toCodePoint(
          (char) codePointOf(member.substring(0, 6)), (char) codePointOf(member.substring(6)));
    }
    char letter = member.charAt(1);
    return switch (letter) {
      case 'x', 'u' -> Integer.parseInt(member.substring(2).replaceAll("[{}]", ""), 16);
      case 'c' -> member.charAt(2) % 32;
      case '0', 'b', 't', 'n', 'v', 'f', 'r' ->
          "\0\b\t\n\u000b\f\r".charAt("0btnvfr".indexOf(letter));
      default -> letter;
    };
  }

  private boolean readClass() {
    while (!take(CLASS_END)) {
      if (!take(CLASS_MEMBER) || namesUnknownScript(matcher.group())) {
        return false;
      }
      String from = matcher.group();
      boolean isClass = matcher.group(1) != null;
      if (take(RANGE_DASH)
          && (isClass
              || !take(CLASS_MEMBER)
              || matcher.group(1) != null
              || codePointOf(from) > codePointOf(matcher.group()))) {
        return false;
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
