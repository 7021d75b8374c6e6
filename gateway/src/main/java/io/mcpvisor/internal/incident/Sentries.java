package io.mcpvisor.internal.incident;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.scope.Mounts;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Keeps a {@link Sentry} on each enabled server. For the event loop. */
public final class Sentries {
  private final Mounts servers;
  private final Histories histories;
  private final Clock clock;
  private final Alerts alerts;
  private final Map<String, Sentry> byServer = new HashMap<>();
  private boolean closed;

  public Sentries(Mounts servers, Histories histories, Alerts alerts, Clock clock) {
    this.servers = servers;
    this.histories = histories;
    this.alerts = alerts;
    this.clock = clock;
  }

  public void lookAtAll() {
    Set<String> names = new HashSet<>(byServer.keySet());
    names.addAll(servers.names());
    names.forEach(this::lookAt);
  }

  public void lookAt(String name) {
    Mount server = servers.get(name);
    if (server != null && !server.settings().get(Setting.DISABLED) && !closed) {
      Sentry sentry =
          byServer.computeIfAbsent(
              name,
              unused ->
                  new Sentry(name, histories.of(name), clock, alerts::patience, alerts::send));
      if (sentry.look(server.status(), server.statuses())) {
        histories.changed();
      }
    } else if (byServer.containsKey(name)) {
      requireNonNull(byServer.remove(name)).dismiss();
      histories.changed();
    }
  }

  /** Ends what is open, and has the histories written. */
  public void close() {
    closed = true;
    lookAtAll();
    histories.save();
  }
}
