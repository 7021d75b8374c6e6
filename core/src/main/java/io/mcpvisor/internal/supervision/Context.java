package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.time.Alarm;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.time.Serial;
import java.util.List;

/** What every part of one supervisor works with. */
final class Context {
  private final Clock clock;
  private final Serial serial;
  private final Offering offering = new Offering();
  private final Observer observer;

  /** Its settings can change while it runs. Its name and its endpoint cannot. */
  private volatile ServerDefinition server;

  Context(ServerDefinition server, Clock clock, Observer observer) {
    this.server = server;
    this.clock = clock;
    this.observer = observer;
    this.serial =
        new Serial(bug -> warn("internal error: " + bug + " at " + List.of(bug.getStackTrace())));
  }

  ServerDefinition server() {
    return server;
  }

  Settings settings() {
    return server.settings();
  }

  void change(Settings settings) {
    server = server.with(settings);
  }

  Clock clock() {
    return clock;
  }

  Serial serial() {
    return serial;
  }

  Offering offering() {
    return offering;
  }

  Observer observer() {
    return observer;
  }

  Alarm alarm(Runnable action) {
    return new Alarm(clock, serial, action);
  }

  void warn(String warning) {
    observer.warned(server.name(), warning);
  }
}
