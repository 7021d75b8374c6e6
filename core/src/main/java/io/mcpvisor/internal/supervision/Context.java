package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.time.Alarm;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.time.Serial;

/** What every part of one supervisor works with. */
record Context(
    ServerDefinition server, Clock clock, Serial serial, Offering offering, Observer observer) {
  Settings settings() {
    return server.settings();
  }

  Alarm alarm(Runnable action) {
    return new Alarm(clock, serial, action);
  }

  void warn(String warning) {
    observer.warned(server.name(), warning);
  }
}
