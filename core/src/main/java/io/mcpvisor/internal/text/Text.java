package io.mcpvisor.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.os.Platform;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Makes untrusted text safe to show, and formats text for messages. */
public final class Text {
  private static final Pattern TERMINAL_SEQUENCE =
      Pattern.compile("\u001B(\\[[0-?]*[ -/]*[@-~]|\\][^\u0007\u001B]*(\u0007|\u001B\\\\))");
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cf}\\x{E0000}-\\x{E01EF}]");
  private static final Pattern LINE_OR_CELL = Pattern.compile("[^\n\t]+");
  private static final Pattern SHELL_WORD = Pattern.compile("[\\p{L}\\p{N}_@%+=:,./-]+");

  private Text() {}

  /**
   * Returns the text as one line that cannot move a terminal's cursor, change its colours, or
   * reorder what it shows.
   */
  public static String printable(String text) {
    String plain =
        text.indexOf('\u001B') < 0 ? text : TERMINAL_SEQUENCE.matcher(text).replaceAll("");
    char[] chars = plain.toCharArray();
    for (int i = 0; i < chars.length; i++) {
      char c = chars[i];
      if (actsOnATerminal(c)) {
        chars[i] = ' ';
      }
    }
    return new String(chars);
  }

  /** Like {@link #printable}, but keeps line feeds and tabs. */
  public static String printableLines(String text) {
    return LINE_OR_CELL
        .matcher(text.replace("\r\n", "\n"))
        .replaceAll(part -> Matcher.quoteReplacement(printable(part.group())));
  }

  /** Returns JSON of the same value, in which nothing can act on a terminal. */
  public static String printableJson(String json) {
    StringBuilder safe = new StringBuilder(json.length());
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      if (c == '\n' || c == '\r' || c == '\t') {
        safe.append(' '); // Within a string these are already escaped.
      } else if (actsOnATerminal(c) || isDirectionMark(c)) {
        safe.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        safe.append(c);
      }
    }
    return safe.toString();
  }

  /**
   * Like {@link #printableJson}, but also escapes what has no width, for a person who must see all
   * of it.
   */
  public static String visibleJson(String json) {
    return INVISIBLE
        .matcher(printableJson(json))
        .replaceAll(
            found ->
                found
                    .group()
                    .chars()
                    .mapToObj(c -> "\\\\u" + HexFormat.of().toHexDigits((char) c))
                    .collect(Collectors.joining()));
  }

  private static boolean actsOnATerminal(char c) {
    boolean steersLayout = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return Character.isISOControl(c) || steersLayout || c == 0xFEFF;
  }

  private static boolean isDirectionMark(char c) {
    return c == 0x200E || c == 0x200F || c == 0x061C;
  }

  public static String shorten(String text, int maxLength) {
    if (text.length() <= maxLength) {
      return text;
    }
    int end = maxLength - 3;
    return text.substring(0, Character.isLowSurrogate(text.charAt(end)) ? end - 1 : end) + "...";
  }

  /** Returns an untrusted name in quotes, shortened and printable, for use in a message. */
  public static String quoted(String name) {
    return '"' + printable(shorten(name, 200)) + '"';
  }

  /** Quotes one argument of a suggested command, so that it is safe to paste into a shell. */
  public static String argument(String word) {
    if (SHELL_WORD.matcher(word).matches()) {
      return word;
    }
    // On Windows, use double quotes if cmd and PowerShell read them alike. Otherwise quote for
    // PowerShell.
    return !Platform.isWindows()
        ? "'" + printable(word).replace("'", "'\\''") + "'"
        : word.matches("[^\"$`%]*")
            ? '"' + printable(word) + '"'
            : "'" + printable(word).replace("'", "''") + "'";
  }

  /** Returns an mcpvisor command for one server, which is safe to paste into a shell. */
  public static String command(String verb, String server) {
    return "mcpvisor " + verb + (server.startsWith("-") ? " -- " : " ") + argument(server);
  }

  /** Returns the SHA-256 digest in hexadecimal. */
  public static String sha256(String text) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(digest);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  /** Describes a failure of a file or a socket, without the name of a Java class. */
  public static String reason(IOException e) {
    if (e instanceof FileSystemException problem && problem.getReason() == null) {
      String what =
          e instanceof AccessDeniedException
              ? "permission denied"
              : e instanceof NoSuchFileException
                  ? "no such file or folder"
                  : e instanceof FileAlreadyExistsException
                      ? "a file is in the way"
                      : "it cannot be used";
      return problem.getFile() + ": " + what;
    }
    return requireNonNullElse(e.getMessage(), "the system gave no reason");
  }
}
