package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The longest name of a tool or a prompt that fits behind a client's own prefix. A longer name is
 * cut, and ends in a hash of the whole name. So it depends on no other name, and never changes.
 */
public record NameLimit(int maxLength) {
  public static final NameLimit NONE = new NameLimit(Integer.MAX_VALUE);

  /** The name of the URL's parameter. */
  public static final String PARAMETER = "maxNameLength";

  private static final int SMALLEST = 16;
  private static final int HASH_LENGTH = 8;
  private static final Pattern CUT = Pattern.compile("(?s).*_[0-9a-f]{" + HASH_LENGTH + "}");

  /** Reads a limit. An {@link IllegalArgumentException} says what the value must be. */
  public static NameLimit parse(String text) {
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < SMALLEST) {
      throw new IllegalArgumentException("must be a whole number, " + SMALLEST + " or more.");
    }
    return new NameLimit(Integer.parseInt(text));
  }

  /** Returns the name under which the client sees an entry. */
  public String fit(String name) {
    return name.length() <= maxLength
        ? name
        : stem(name) + '_' + Text.sha256(name).substring(0, HASH_LENGTH);
  }

  /** Returns whether {@link #fit} may have made this name from a longer one. */
  public boolean mayHaveCut(String name) {
    return name.length() <= maxLength
        && name.length() >= maxLength - 1
        && CUT.matcher(name).matches();
  }

  /** Returns the name, among these, that was cut to {@code cut}, or else {@code cut} itself. */
  public String restore(String cut, List<String> names) {
    return names.contains(cut)
        ? cut
        : names.stream()
            .filter(
                name ->
                    name.length() > maxLength
                        && cut.startsWith(stem(name))
                        && fit(name).equals(cut))
            .findFirst()
            .orElse(cut);
  }

  /**
   * The server's name is cut first, to half at the least, since the tool's says more to a model.
   */
  private String stem(String name) {
    int room = maxLength - HASH_LENGTH - 1;
    int server = Math.max(0, name.indexOf("__"));
    int kept = Math.min(server, Math.max(room / 2, room - (name.length() - server)));
    String stem = (name.substring(0, kept) + name.substring(server)).substring(0, room);
    return Character.isHighSurrogate(stem.charAt(room - 1)) ? stem.substring(0, room - 1) : stem;
  }
}
