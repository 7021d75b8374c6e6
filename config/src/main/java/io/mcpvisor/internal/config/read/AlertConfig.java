package io.mcpvisor.internal.config.read;

import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where alerts are sent.
 *
 * @param after how long a server must be at fault, or healthy again, before an alert is sent
 * @param desktop null if not set, which means to notify wherever the desktop supports it
 * @param command empty for none
 */
public record AlertConfig(
    Duration after,
    @Nullable Boolean desktop,
    Endpoint.@Nullable Remote webhook,
    List<String> command) {
  private static final Setting<Duration> AFTER =
      new Setting<>("after", Setting.Type.DURATION, Duration.ofSeconds(10));

  public static final AlertConfig DEFAULT =
      new AlertConfig(AFTER.fallback(), null, null, List.of());

  static AlertConfig read(ConfigNode section, VariableExpander variables, Consumer<String> warnings)
      throws ConfigException {
    section.object("{\"webhook\": \"https://example.com/hook\"}");
    UnknownKeys.report(
        section, List.of("after", "desktop", "webhook", "headers", "command"), warnings);
    SettingsReader settings = new SettingsReader(variables, warnings);

    ConfigNode desktop = section.get("desktop");

    ConfigNode command = section.get("command");
    List<String> words = new ArrayList<>();
    for (ConfigNode word :
        command == null
            ? List.<ConfigNode>of()
            : command.list("[\"/usr/local/bin/page-me\", \"--urgent\"]")) {
      // These variables stay as written, for a shell script to expand when the alert is sent.
      words.add(
          variables.expandArgument(
              word,
              Set.of("MCPVISOR_ALERT", "MCPVISOR_SERVER", "MCPVISOR_STATE", "MCPVISOR_MESSAGE"),
              warnings));
    }
    return new AlertConfig(
        settings.read(section, List.of(AFTER), Settings.DEFAULTS).get(AFTER),
        desktop == null ? null : settings.flag(desktop),
        webhookOf(section, variables, warnings),
        List.copyOf(words));
  }

  /** A store that is locked stops only the webhook, and not the gateway. */
  private static Endpoint.@Nullable Remote webhookOf(
      ConfigNode section, VariableExpander variables, Consumer<String> warnings)
      throws ConfigException {
    ConfigNode webhook = section.get("webhook");
    RemoteEntry remote = new RemoteEntry(variables);
    try {
      return webhook == null || variables.isAbsent(webhook)
          ? null
          : new Endpoint.Remote(
              remote.parse(webhook), remote.headers(section.get("headers")), false, null);
    } catch (ConfigException e) {
      String problem = String.valueOf(e.getMessage());
      if (!VariableExpander.isAboutSecret(problem)) {
        throw e;
      }
      warnings.accept("No alert is sent to the webhook. " + problem);
      return null;
    }
  }
}
