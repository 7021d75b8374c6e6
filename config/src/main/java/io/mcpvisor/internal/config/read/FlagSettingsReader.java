package io.mcpvisor.internal.config.read;

import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads settings from command-line flags, with the same syntax for values as in a config file. */
public final class FlagSettingsReader {
  private static final ConfigNode.Place NOWHERE = new ConfigNode.Place(Path.of(""), 0, 0, 0, 0);

  private FlagSettingsReader() {}

  /** Returns a setting's flag, such as {@code --call-timeout} for {@code callTimeout}. */
  public static String nameOf(Setting<?> setting) {
    return "--" + setting.name().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
  }

  /**
   * Returns the settings with one flag applied. A list takes every value; other types take the
   * last.
   */
  public static Settings with(Settings settings, Setting<?> setting, List<String> values)
      throws ConfigException {
    ConfigNode flag =
        new ConfigNode(NOWHERE, nameOf(setting), ConfigNode.Form.STRING, null, null, null);
    ConfigNode value =
        switch (setting.type()) {
          case PATTERNS -> flag.asList(values.stream().map(flag::asText).toList());
          case NAMES, REPLAY -> flag.asText(String.join(",", values));
          case TEXTS -> flag.asObject(assignments(flag, values));
          default -> flag.asText(values.get(values.size() - 1));
        };
    return new SettingsReader(
            new VariableExpander(Map.of(), Path.of(""), file -> {}, SecretSource.NONE),
            warning -> {})
        .read(flag.asObject(Map.of(setting.name(), value)), List.of(setting), settings);
  }

  /**
   * Parses {@code --timeout}. A plain number is seconds below 1000, and milliseconds from there on.
   */
  public static Duration timeout(String text) throws ConfigException {
    return duration("timeout", text);
  }

  /** Reads the value of the flag with this name, as {@link #timeout} does. */
  public static Duration duration(String name, String text) throws ConfigException {
    Setting<Duration> timeout = new Setting<>(name, Setting.Type.DELAY, Duration.ZERO);
    String unit = text.matches("\\d{1,3}(\\.\\d+)?") ? "s" : text.matches("\\d+") ? "ms" : "";
    return with(Settings.DEFAULTS, timeout, List.of(text + unit)).get(timeout);
  }

  private static Map<String, ConfigNode> assignments(ConfigNode flag, List<String> values)
      throws ConfigException {
    Map<String, ConfigNode> texts = new HashMap<>();
    for (String value : values) {
      int sign = value.indexOf('=');
      if (sign < 1) {
        throw flag.wrong("must have the form NAME=TEXT.");
      }
      texts.put(value.substring(0, sign), flag.asText(value.substring(sign + 1)));
    }
    return texts;
  }
}
