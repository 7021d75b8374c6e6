package io.mcpvisor.internal.settings;

import io.mcpvisor.internal.text.Units;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a user has written, by name. All others have their defaults.
 *
 * @param mistake null unless the server runs although its entry is wrong
 * @param atDefault the settings that were written with their default values. They make no
 *     difference to equality, so that writing one restarts nothing.
 */
public record Settings(
    Map<String, Object> written, @Nullable Mistake mistake, Map<String, Object> atDefault) {
  public static final Settings DEFAULTS = new Settings(Map.of());

  public Settings {
    written = Map.copyOf(written);
    atDefault = Map.copyOf(atDefault);
  }

  public Settings(Map<String, Object> written) {
    this(written, null, Map.of());
  }

  public Settings despite(Mistake found) {
    return new Settings(written, found, atDefault);
  }

  @SuppressWarnings("unchecked") // Only with() adds values, and it takes the setting's type.
  public <T> T get(Setting<T> setting) {
    return (T) written.getOrDefault(setting.name(), setting.fallback());
  }

  public long millis(Setting<Duration> setting) {
    return get(setting).toMillis();
  }

  public boolean has(Setting<?> setting) {
    return written.containsKey(setting.name());
  }

  public <T> Settings with(Setting<T> setting, T value) {
    Map<String, Object> changed = new HashMap<>(written);
    // A default value is not stored, except for probeInterval, whose default depends on the server.
    boolean isDefault = value.equals(setting.fallback()) && !setting.equals(Setting.PROBE_INTERVAL);
    changed.compute(setting.name(), (unused, old) -> isDefault ? null : value);
    Map<String, Object> defaults = new HashMap<>(atDefault);
    defaults.compute(setting.name(), (unused, old) -> isDefault ? value : null);
    return new Settings(changed, mistake, defaults);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Settings settings
        && written.equals(settings.written)
        && Objects.equals(mistake, settings.mistake);
  }

  @Override
  public int hashCode() {
    return Objects.hash(written, mistake);
  }

  /** Returns a setting's value and name for a message: "45 s (the setting waitTimeout)". */
  public String describe(Setting<?> setting) {
    return amount(setting) + " (the setting " + setting.name() + ")";
  }

  public String amount(Setting<?> setting) {
    Object value = get(setting);
    return switch (setting.type()) {
      case DURATION, DELAY -> Units.duration((Duration) value);
      case SIZE, MEMORY -> Units.size(((Number) value).longValue());
      default -> value.toString();
    };
  }
}
