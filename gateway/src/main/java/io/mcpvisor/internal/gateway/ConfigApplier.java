package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.auth.Token;
import io.mcpvisor.internal.auth.TokenRegistry;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.endpoint.ChangeNotifier;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.incident.Alerts;
import io.mcpvisor.internal.incident.IncidentMonitor;
import io.mcpvisor.internal.metrics.Metrics;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.registry.ServerRegistry;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.Log;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Brings a changed config to the parts of a running gateway. Only the event loop uses it. */
final class ConfigApplier {
  /** The parts that follow the config. */
  record Parts(
      ServerRegistry servers,
      ChangeNotifier notifier,
      TokenRegistry tokens,
      Alerts alerts,
      IncidentMonitor incidents,
      Metrics metrics) {}

  private final Settings startedWith;
  private final EventLoop loop;
  private final Log log;
  private Config config;
  private @Nullable String problem;
  private boolean closed;

  ConfigApplier(Config initial, EventLoop loop, Log log) {
    this.startedWith = initial.gateway();
    this.config = initial;
    this.loop = loop;
    this.log = log;
  }

  /** Returns why the config on disk cannot be read, or null if it is the one in use. */
  @Nullable String problem() {
    return problem;
  }

  boolean hasProblem() {
    return problem != null;
  }

  void apply(Config changed, ServerRegistry.Update update, Parts parts) {
    loop.assertInside();
    if (closed || (problem == null && changed.equals(config))) {
      return;
    }
    log.say("Following a change of " + changed.file() + ".");
    Set<String> known = Set.copyOf(config.warnings());
    changed.warnings().stream().filter(warning -> !known.contains(warning)).forEach(log::warn);
    problem = changed.problem();
    if (problem != null) {
      log.warn("The gateway's own settings and presets stay as they were: " + problem);
    } else {
      parts.alerts.configure(changed.alerting());
      if (!changed.gateway().equals(config.gateway()) && !changed.gateway().equals(startedWith)) {
        log.warn("The gateway's own settings take effect when it is started again.");
      }
    }
    ServerRegistry servers = parts.servers;
    List<ServerDefinition> earlier =
        servers.all().stream().map(ConfiguredServer::definition).toList();
    config = changed;
    parts.notifier.changeConfig(changed.presets(), () -> servers.apply(update));
    parts.tokens.cutOff(
        token ->
            earlier.stream()
                .anyMatch(server -> hasLostAccess(token, server, servers.get(server.name()))));
    parts.incidents.checkAll();
    parts.metrics.configChanged();
  }

  void reportUnreadable(String why) {
    problem = why;
    log.warn("Nothing was changed, since the config cannot be read: " + why);
  }

  /** Ignores every later change. */
  void close() {
    closed = true;
  }

  /** Returns whether a server's tags have changed so that the token no longer covers it. */
  private static boolean hasLostAccess(
      Token token, ServerDefinition earlier, @Nullable ConfiguredServer now) {
    return now != null && token.covers(earlier) && !token.covers(now.definition());
  }
}
