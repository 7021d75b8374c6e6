package io.mcpvisor.internal.config.dialect;

import io.mcpvisor.internal.config.file.ConfigNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the keys of a sandbox, which may stand in an entry, in the defaults, and, as in VS Code, at
 * the top of the file.
 */
public final class SandboxKeys {
  public static final String ENABLED = "sandboxEnabled";
  public static final String LISTS = "sandbox";

  private SandboxKeys() {}

  /** Returns whether an entry asks for a sandbox, or may be meant to. */
  public static boolean isWanted(ConfigNode entry) {
    return entry.get(ENABLED) != null
        ? !entry.textOf(ENABLED).equalsIgnoreCase("false")
        : (entry.get(LISTS) != null && !entry.textOf(LISTS).equals("false"))
            || mistyped(entry).isPresent();
  }

  /** Returns the value of a key that resembles one of the two. */
  public static Optional<ConfigNode> mistyped(ConfigNode entry) {
    return UnknownKeys.unhonoured(entry).stream()
        .filter(
            key ->
                UnknownKeys.resembledBy(key).filter(List.of(ENABLED, LISTS)::contains).isPresent())
        .map(entry::get)
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** Adds the file's own lists to an entry that asks for a sandbox. */
  static ConfigNode withListsOf(ConfigNode root, ConfigNode entry) {
    ConfigNode common = root.get(LISTS) != null ? root.get(LISTS) : root.find("mcp", LISTS);
    ConfigNode own = entry.get(LISTS);
    return common == null || !isWanted(entry)
        ? entry
        : entry.with(LISTS, own == null ? common : join(common, own));
  }

  /** Joins two values list by list. One of the wrong shape stays, to be reported. */
  static ConfigNode join(ConfigNode common, ConfigNode own) {
    if (common.items() != null && own.items() != null) {
      return own.asList(
          Stream.concat(common.itemsOrNone().stream(), own.itemsOrNone().stream()).toList());
    } else if (common.members() == null || own.members() == null) {
      return own.text() == null && !common.isNull() ? common : own;
    }
    Map<String, ConfigNode> both = new LinkedHashMap<>(common.membersOrNone());
    own.membersOrNone().forEach((key, value) -> both.merge(key, value, SandboxKeys::join));
    return own.asObject(both);
  }
}
