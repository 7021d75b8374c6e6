package io.mcpvisor.internal.config.read;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.config.dialect.KeyAliases;
import io.mcpvisor.internal.config.dialect.SandboxKeys;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.DidYouMean;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes an {@link EntryReview}. It reads each restriction alone, so one error hides no other. */
final class EntryReviewer {
  /** In {@code replay}, these words would be read as a tool's name, and so turn replay on. */
  private static final List<String> WORDS_FOR_NO = List.of("false", "no", "off", "none", "never");

  private final VariableExpander variables;
  private final SettingsReader reader;
  private final Map<Setting<?>, String> unreadable = new LinkedHashMap<>();
  private Settings intended = Settings.DEFAULTS;

  EntryReviewer(VariableExpander variables) {
    this.variables = variables;
    this.reader = new SettingsReader(variables, warning -> {});
  }

  EntryReview review(String name, ConfigNode entry) {
    Map<String, String> typos = new LinkedHashMap<>();
    Map<String, String> unknownKeys = new LinkedHashMap<>();
    if (entry.members() == null) {
      EntryReview.RESTRICTIONS.forEach(
          setting -> unreadable.put(setting, entry.says("must be an object.")));
    }
    entry.membersOrNone().forEach((key, value) -> read(key, value, false));
    for (String key : UnknownKeys.unhonoured(entry)) {
      ConfigNode value = requireNonNull(entry.get(key));
      Optional<String> meant = UnknownKeys.resembledBy(key);
      (meant.isPresent() ? typos : unknownKeys).put(key, UnknownKeys.warning(key, value));
      meant.ifPresent(known -> read(KeyAliases.ours(known), value, true));
    }
    // Only a whole reading shows which variables the entry lacks.
    Endpoint endpoint = new EntryReader(variables, warning -> {}).read(name, entry).endpoint();
    String problem = endpoint instanceof Endpoint.Invalid invalid ? invalid.problem() : null;
    return new EntryReview(
        problem,
        typos,
        unknownKeys,
        variables.unsetNames(),
        intended,
        unreadable,
        SandboxKeys.isWanted(entry)
            ? Json.object("lists", entry.toJson().get(SandboxKeys.LISTS))
                .with("isMistyped", SandboxKeys.mistyped(entry).isPresent())
            : Json.MISSING);
  }

  private void read(String key, ConfigNode value, boolean isTypo) {
    String name = key.equals("enabled") ? Setting.DISABLED.name() : key;
    for (Setting<?> setting : EntryReview.RESTRICTIONS) {
      if (setting.name().equals(name)) {
        try {
          add(setting, value.asObject(Map.of(key, value)), value);
        } catch (ConfigException e) {
          // A key such as "scopes" only resembles a setting, as its value shows.
          if (!isTypo || EntryReview.TOOL_LISTS.contains(setting)) {
            unreadable.put(setting, e.getMessage());
          }
        }
      }
    }
  }

  private void add(Setting<?> setting, ConfigNode alone, ConfigNode value) throws ConfigException {
    if (setting.equals(Setting.DISABLED)) {
      intended = intended.with(Setting.DISABLED, reader.isDisabled(alone) || isOff());
      return;
    }
    checkIsNoStrayValue(setting, value);
    List<String> denied = intended.get(Setting.DISABLED_TOOLS);
    intended = reader.read(alone, List.of(setting), intended);
    if (setting.equals(Setting.DISABLED_TOOLS)) {
      // The right key and a mistyped one may both be there.
      Stream<String> both = Stream.concat(denied.stream(), reader.names(value).stream());
      intended = intended.with(Setting.DISABLED_TOOLS, both.toList());
    }
  }

  private boolean isOff() {
    return intended.get(Setting.DISABLED);
  }

  /** Throws for a single value that would be read as a name, but is hardly meant as one. */
  private static void checkIsNoStrayValue(Setting<?> setting, ConfigNode value)
      throws ConfigException {
    String text = value.text();
    if (text == null || text.equalsIgnoreCase("false")) {
      return;
    }
    boolean isLiteral = value.form() == ConfigNode.Form.LITERAL;
    if (setting.type() == Setting.Type.NAMES && isLiteral) {
      throw value.wrong("must be a list of names, such as [\"a\", \"b\"].");
    } else if (setting.equals(Setting.REPLAY)
        && !text.equalsIgnoreCase("true")
        && (isLiteral || DidYouMean.nearest(text, WORDS_FOR_NO).isPresent())) {
      throw value.wrong("must be true, false or a list of tools.");
    }
  }
}
