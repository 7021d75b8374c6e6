package io.mcpvisor.internal.config.dialect;

import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.InvisibleCharacters;
import io.mcpvisor.internal.text.DidYouMean;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Classifies the keys that mcpvisor does not act on. Only a key that is known to be harmless gets
 * no warning, since any other key may restrict or authenticate a server.
 */
public final class UnknownKeys {
  private static final List<String> OF_AN_ENTRY =
      Stream.concat(EntryKeys.ALL.stream(), KeyAliases.keys().stream()).toList();

  /** These keys only describe a server. They are in lower case, without separators. */
  private static final Pattern DESCRIPTIVE =
      Pattern.compile(
          "(display|server)?name|id|title|label|desc(ription)?|comments?|notes?|icons?(url)?|faviconurl"
              + "|version|source|gallery|author|license|category|homepage|repository|docs|documentation");

  /** The client acts on these keys itself, and dropping them removes no restriction. */
  private static final Set<String> FOR_THE_CLIENT =
      Set.of(
          "alwaysAllow",
          "alwaysLoad",
          "autoApprove",
          "dev",
          "required",
          "supports_parallel_tool_calls",
          "trust",
          "watchPaths");

  /** With one of these keys, the client runs the server in a sandbox or on another machine. */
  private static final List<String> CONFINING =
      List.of("tools.sandbox", "experimental_environment", "environment_id", "remote");

  private UnknownKeys() {}

  /** Warns of keys that look like typos. Other unknown keys may belong to other tools. */
  public static void report(
      ConfigNode object, Collection<String> known, Consumer<String> warnings) {
    object
        .membersOrNone()
        .forEach(
            (key, value) -> {
              String hint = known.contains(key) ? "" : DidYouMean.hint(key, known);
              if (!hint.isEmpty()) {
                warnings.accept(value.says("is not a setting, and is ignored." + hint));
              }
            });
  }

  /** Warns of every unknown key of an object that is mcpvisor's alone. */
  public static void reportAll(
      ConfigNode object, Collection<String> known, Consumer<String> warnings) {
    object.membersOrNone().entrySet().stream()
        .filter(member -> !known.contains(member.getKey()) && hasEffect(member))
        .forEach(
            member -> {
              String hint = DidYouMean.hint(member.getKey(), known);
              warnings.accept(
                  member
                      .getValue()
                      .says(
                          "is not a setting, and is ignored."
                              + (hint.isEmpty()
                                  ? " A setting for all servers belongs in serverDefaults, at the top of the file."
                                  : hint)));
            });
  }

  /** Warns of each key that may restrict or authenticate the server, and that mcpvisor ignores. */
  public static void reportInEntry(ConfigNode entry, Consumer<String> warnings) {
    for (String key : unhonoured(entry)) {
      Optional.ofNullable(entry.get(key)).ifPresent(value -> warnings.accept(warning(key, value)));
    }
  }

  /** Returns the warning about one of the {@link #unhonoured} keys. */
  public static String warning(String key, ConfigNode value) {
    String hint = DidYouMean.hint(key, OF_AN_ENTRY);
    return value.says(
        CONFINING.contains(key)
            ? "has the client confine this server, which mcpvisor cannot do, so the server is disabled here. Leave it in its client, and run mcpvisor adopt."
            : !hint.isEmpty()
                ? "is not a setting, and is ignored." + hint
                : "has no effect in mcpvisor. If it restricts or authenticates this server, leave the server in its client, and run mcpvisor adopt.");
  }

  /** Returns the known key that this one is probably a typo for. */
  public static Optional<String> resembledBy(String key) {
    return DidYouMean.nearest(InvisibleCharacters.removedFrom(key), OF_AN_ENTRY);
  }

  /** Lists the keys that have an effect in the client, but none in mcpvisor. */
  public static List<String> foreign(ConfigNode entry) {
    return entry.membersOrNone().entrySet().stream()
        .filter(member -> !OF_AN_ENTRY.contains(member.getKey()) && hasEffect(member))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Lists the {@link #foreign} keys that may restrict or authenticate the server. */
  public static List<String> unhonoured(ConfigNode entry) {
    return foreign(entry).stream().filter(key -> !FOR_THE_CLIENT.contains(key)).toList();
  }

  public static Optional<String> confining(ConfigNode entry) {
    return foreign(entry).stream().filter(CONFINING::contains).findFirst();
  }

  static boolean isKnownOrNear(String key) {
    return DidYouMean.nearest(key, OF_AN_ENTRY).isPresent();
  }

  public static boolean isKnown(String key) {
    return OF_AN_ENTRY.contains(key);
  }

  private static boolean hasEffect(Map.Entry<String, ConfigNode> member) {
    String key = member.getKey();
    ConfigNode value = member.getValue();
    String plainKey = key.replaceAll("[_-]", "").toLowerCase(Locale.ROOT);
    if (key.matches("([_$#]|//).*") || DESCRIPTIVE.matcher(plainKey).matches()) {
      return false;
    } else if (FOR_THE_CLIENT.contains(key) || CONFINING.contains(key)) {
      // Clients write these out with their default values.
      return !List.of("false", "[]", "{}", "null", "\"local\"").contains(value.toJson().toString());
    }
    // For any other key, false or an empty list may be the restriction.
    boolean isEmptyObject = value.members() != null && value.membersOrNone().isEmpty();
    return !value.isNull() && (!isEmptyObject || isKnownOrNear(key));
  }
}
