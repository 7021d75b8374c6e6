package io.mcpvisor.internal.cli.command.attach;

import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.AlertConfig;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.config.read.RuleReader;
import io.mcpvisor.internal.gateway.ConfigWatcher;
import io.mcpvisor.internal.gateway.DefaultRules;
import io.mcpvisor.internal.gateway.ServedRules;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.Home;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads what attached entries take from the config while no gateway serves it: alerts, a few
 * limits, and the rules. It never fails, so that servers still run. The rules are those of this
 * file, and of the config that was served last.
 */
final class AttachConfig implements ConfigWatcher.Source {
  /** The settings that apply. The others concern HTTP clients. */
  private static final Set<String> SETTINGS =
      Stream.of(
              Setting.MAX_PROCESSES,
              Setting.MAX_LOG_SIZE,
              Setting.DRAIN_TIMEOUT,
              Setting.AUDIT,
              Setting.AUDIT_ARGUMENTS,
              Setting.AUDIT_RESULTS)
          .map(Setting::name)
          .collect(Collectors.toSet());

  private final Path file;
  private final DefaultRules own;
  private final ServedRules served;
  private final SecretStore secrets;
  private final Map<String, String> environment;

  AttachConfig(Path file, Home home, Map<String, String> environment) {
    this.file = file;
    this.secrets = SecretStore.of(home, environment);
    this.own = new DefaultRules(file);
    this.served = new ServedRules(home.servedRules());
    this.environment = environment;
  }

  @Override
  public Config read() {
    List<Path> sources = new ArrayList<>(List.of(file, DotEnv.beside(file), served.file().path()));
    Rules rules = own.read().and(servedRules(sources));
    Map<String, Object> settings = new HashMap<>();
    AlertConfig alerting = AlertConfig.DEFAULT;
    List<String> warnings = new ArrayList<>();
    try {
      if (Files.exists(file)) {
        Config whole = ConfigReader.read(file, environment, secrets);
        settings.putAll(whole.gateway().written());
        settings.keySet().retainAll(SETTINGS);
        alerting = whole.alerting();
        whole.warnings().stream().filter(VariableExpander::isAboutSecret).forEach(warnings::add);
        sources.addAll(whole.sources());
      }
    } catch (ConfigException e) {
      warnings.add(
          "Alerts and limits have their defaults, since the config cannot be read: "
              + e.getMessage());
    }
    return new Config(
        file,
        "",
        List.of(),
        new Settings(settings),
        alerting,
        rules,
        Map.of(),
        Map.of(),
        sources,
        Set.of(),
        warnings,
        Map.of(),
        null);
  }

  private Rules servedRules(List<Path> sources) {
    try {
      Path config = served.config();
      if (config == null || config.equals(file.toAbsolutePath())) {
        return Rules.NONE;
      }
      sources.add(config);
      try {
        return RuleReader.read(config);
      } catch (ConfigException goneOrBroken) {
        return RuleReader.read(served.file().path());
      }
    } catch (IOException | ConfigException e) {
      return Rules.denyingAll(
          served.file().path()
              + " cannot be used: "
              + e.getMessage()
              + ". Delete it, or run mcpvisor serve.");
    }
  }
}
