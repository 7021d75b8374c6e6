package io.mcpvisor.internal.config.read;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What may be a mistake in an entry, and what the entry restricts as far as that can be told.
 *
 * @param problem why the entry is invalid, or null if it is not
 * @param typos the warning about each key that resembles a known one
 * @param unknownKeys the warning about each other key that mcpvisor ignores
 * @param unsetVariables the variables that the entry names, and that have no value
 * @param intended the readable restrictions, with each typo read as the key that it resembles
 * @param unreadable the error of each other restriction
 * @param sandbox the keys of the sandbox as they are written, or missing if the entry asks for none
 */
public record EntryReview(
    @Nullable String problem,
    Map<String, String> typos,
    Map<String, String> unknownKeys,
    Set<String> unsetVariables,
    Settings intended,
    Map<Setting<?>, String> unreadable,
    Json sandbox) {
  static final List<Setting<?>> TOOL_LISTS = List.of(Setting.ENABLED_TOOLS, Setting.DISABLED_TOOLS);

  /** The settings that limit what a server, or an agent through it, may do. */
  static final List<Setting<?>> RESTRICTIONS =
      List.of(
          Setting.ENABLED_TOOLS,
          Setting.DISABLED_TOOLS,
          Setting.PIN,
          Setting.DISABLED,
          Setting.TAGS,
          Setting.SCOPE,
          Setting.REPLAY,
          Setting.ENV_FILTER,
          Setting.INHERIT_PARENT_ENV);

  /** Returns this review with a typo outside the entry, which concerns the entry too. */
  EntryReview withTypo(String key, String warning) {
    Map<String, String> all = new LinkedHashMap<>(typos);
    all.put(key, warning);
    return new EntryReview(
        problem, all, unknownKeys, unsetVariables, intended, unreadable, sandbox);
  }

  /** Returns this review with an unknown key outside the entry, which may be meant for it. */
  EntryReview withUnknownKey(String key, String warning) {
    Map<String, String> all = new LinkedHashMap<>(unknownKeys);
    all.put(key, warning);
    return new EntryReview(problem, typos, all, unsetVariables, intended, unreadable, sandbox);
  }
}
