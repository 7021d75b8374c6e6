package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ReplayPolicy;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import io.mcpvisor.internal.transport.http.Credentials;
import io.mcpvisor.internal.transport.http.NotSentException;
import io.mcpvisor.internal.transport.http.RemoteLauncher;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A {@link Bridge} whose server is the shared gateway. Calls wait while the gateway is down. */
public final class GatewayBridge {
  /** The gateway of this user's home. */
  public interface Local {
    /** Returns the gateway's current address, or null if no gateway is running. */
    Endpoint.@Nullable Remote find();

    /** Starts the gateway, and blocks. An exception's message is meant for the user. */
    void start() throws IOException;

    /** Blocks, and returns whether the gateway has begun to hand over to another. */
    boolean isRestarting();

    /** Blocks, and kills the gateway if it is alive but does not answer. */
    void killIfDeaf();
  }

  /** How long to wait for someone else, such as a service manager, to restart the gateway. */
  public static final Duration RESTART_GRACE = Duration.ofSeconds(5);

  /** How often the local gateway is probed while a request is open. */
  private static final Duration PROBE_INTERVAL = Duration.ofSeconds(3);

  /** Settings that never override the gateway's own settings for each server. */
  private static final Settings SETTINGS =
      Bridge.defaults()
          .with(Setting.WAIT_OUT_FAILED_STARTS, true)
          .with(Setting.REPLAY, ReplayPolicy.NEVER)
          .with(Setting.RESTART_DELAY, Duration.ofMillis(100))
          .with(Setting.MAX_RESTART_DELAY, Duration.ofSeconds(1))
          .with(Setting.START_COOLDOWN, Duration.ofMillis(100))
          .with(Setting.FAIL_AFTER, Integer.MAX_VALUE)
          .with(Setting.MAX_TOOLS, Integer.MAX_VALUE)
          .with(Setting.MAX_MESSAGE_SIZE, Setting.LARGEST_SIZE);

  private final StdioBridge stdio;
  private final Pool pool;
  private final AtomicBoolean starting = new AtomicBoolean();
  private volatile long missingSince = -1;

  /** Creates a bridge. If {@code local} is given, each reconnection looks up the address again. */
  public GatewayBridge(
      Endpoint.Remote gateway,
      @Nullable Local local,
      Map<String, String> environment,
      OutputStream out,
      PrintStream err) {
    this.pool =
        new Pool(
            Settings.DEFAULTS,
            environment,
            remote ->
                local == null ? remote : (server, events) -> launch(local, remote, server, events),
            Pins.Source.NONE,
            ServerGuard.NONE);
    this.stdio =
        new StdioBridge(
            pool, new ServerDefinition("gateway", gateway, SETTINGS), environment, out, err);
    if (local != null) {
      DaemonThreads.start("gateway watch", () -> watch(local));
    }
  }

  public StdioBridge stdio() {
    return stdio;
  }

  /** Killing a deaf gateway cuts its connections, which ends the calls that it was running. */
  private void watch(Local local) {
    while (true) {
      DaemonThreads.pause(PROBE_INTERVAL.toMillis());
      if (stdio.bridge().hasOpenRequests()) {
        local.killIfDeaf();
      }
    }
  }

  private Transport launch(
      Local local, RemoteLauncher remote, ServerDefinition server, Transport.Listener events) {
    Endpoint.Remote found = local.find();
    if (found != null) {
      missingSince = -1;
      return remote.launch(server.at(found), new RestartGate(local), events);
    }
    long now = pool.clock().millis();
    missingSince = missingSince < 0 ? now : missingSince;
    // Start the gateway only for a request, so that an idle client does not undo mcpvisor stop.
    if (stdio.bridge().hasOpenRequests()
        && now - missingSince >= RESTART_GRACE.toMillis()
        && !starting.getAndSet(true)) {
      DaemonThreads.start("gateway start", () -> start(local));
    }
    return new FailedTransport(
        events,
        FailureCause.of("no gateway is running. Start one with: mcpvisor serve --background"),
        pool.clock());
  }

  private void start(Local local) {
    try {
      local.start();
    } catch (IOException e) {
      stdio.bridge().say("could not start the gateway: " + Text.reason(e));
    } finally {
      missingSince = -1;
      starting.set(false);
    }
  }

  /**
   * Holds requests back during a restart. One that connected just as the gateway closed its port
   * would have an unknown outcome.
   */
  private record RestartGate(Local local) implements Credentials {
    @Override
    public @Nullable String token() throws NotSentException {
      if (local.isRestarting()) {
        throw new NotSentException("it is restarting", null);
      }
      return null;
    }
  }

  /** A transport that fails at once, for when there is no gateway to connect to. */
  private static final class FailedTransport implements Transport {
    FailedTransport(Transport.Listener events, FailureCause cause, Clock clock) {
      clock.schedule(
          0,
          () -> {
            events.closed(cause);
            events.gone();
          });
    }

    @Override
    public Delivery send(Message message) {
      return () -> true;
    }

    @Override
    public void stop(boolean gently) {}

    @Override
    public FailureCause explain(String summary) {
      return FailureCause.of(summary);
    }
  }
}
