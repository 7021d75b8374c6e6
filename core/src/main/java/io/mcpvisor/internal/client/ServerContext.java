package io.mcpvisor.internal.client;

import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.concurrent.SerialExecutor;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.OnceLog;
import java.util.List;

/** The definition, clock, executor and log that all parts of one server's supervisor share. */
public final class ServerContext {
  private final Clock clock;
  private final SerialExecutor serial;
  private final ClientCapabilities clientCapabilities = new ClientCapabilities();
  private final ServerLog log;
  private final OnceLog onceLog = new OnceLog(this::warn);

  /** Its settings can change while the server runs. Its name and its endpoint cannot. */
  private volatile ServerDefinition server;

  public ServerContext(ServerDefinition server, Clock clock, ServerLog log) {
    this.server = server;
    this.clock = clock;
    this.log = log;
    this.serial =
        new SerialExecutor(
            bug -> warn("internal error: " + bug + " at " + List.of(bug.getStackTrace())));
  }

  public ServerDefinition server() {
    return server;
  }

  public Settings settings() {
    return server.settings();
  }

  public void change(Settings settings) {
    serial.assertInside();
    server = server.with(settings);
  }

  public Clock clock() {
    return clock;
  }

  public SerialExecutor serial() {
    return serial;
  }

  public ClientCapabilities clientCapabilities() {
    return clientCapabilities;
  }

  /** Returns a timer whose action runs on the serial executor. */
  public ResettableTimer newTimer(Runnable action) {
    return new ResettableTimer(clock, serial, action);
  }

  public void print(String line) {
    log.printed(server.name(), line);
  }

  public void warn(String warning) {
    log.warned(server.name(), warning);
  }

  /** Warns of something that may happen again and again, but only the first time. */
  public void warnOnce(String warning) {
    serial.assertInside();
    onceLog.warn(warning);
  }
}
