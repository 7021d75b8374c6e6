package io.mcpvisor.internal.cli.control;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.process.ChildEnvironment;
import io.mcpvisor.internal.process.ProcessQueries;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.RestartMarker;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Starts a gateway that outlives this command, and stops or restarts a gateway. */
public final class DetachedGateway {
  /** The launcher may have to build first. */
  private static final Duration LONGEST_START = Duration.ofMinutes(5);

  /** Well above the default time for draining calls and stopping servers. */
  private static final Duration LONGEST_STOP = Duration.ofSeconds(60);

  private static final long POLL_MILLIS = 20;

  private DetachedGateway() {}

  /**
   * Returns once the gateway serves. If the gateway exits first, this command fails with its
   * output.
   */
  public static GatewayInfoFile start(Terminal terminal, List<String> arguments)
      throws InterruptedException {
    return start(terminal, arguments, null);
  }

  /** Starts the gateway in this folder, or in the command's own if that is null or gone. */
  public static GatewayInfoFile start(
      Terminal terminal, List<String> arguments, @Nullable Path folder)
      throws InterruptedException {
    try (Spinner waiting = terminal.spin("Starting the gateway")) {
      ExistingGateway existing = new ExistingGateway(terminal.home(), terminal::remark);
      existing.awaitRestart();
      existing.killIfDeaf();
      Process gateway =
          ProcessTrees.startDetached(
              builder(terminal.environment(), arguments)
                  .directory(folder != null && Files.isDirectory(folder) ? folder.toFile() : null));
      gateway.getOutputStream().close();
      long end = System.nanoTime() + LONGEST_START.toNanos();
      while (!gateway.waitFor(POLL_MILLIS, MILLISECONDS)) {
        GatewayInfoFile address = terminal.runningGateway();
        if (address != null
            && isOf(gateway, address.pid())
            && new ControlClient(terminal.home(), LONGEST_START).statusIfRunning() != null) {
          return address;
        } else if (System.nanoTime() > end) {
          gateway.destroy();
          throw new ExitException(
              ExitException.FAULT,
              "The gateway did not start in "
                  + Units.duration(LONGEST_START)
                  + ". To see why, run: mcpvisor serve");
        }
      }
      throw new ExitException(
          Math.max(ExitException.FAULT, Math.min(gateway.exitValue(), ExitException.USAGE)),
          ExternalCommands.outputOf(gateway));
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT, "Cannot start the gateway: " + Text.reason(e) + ".");
    }
  }

  /** Returns the builder of a gateway's process for which nothing will wait. */
  public static ProcessBuilder builder(Map<String, String> environment, List<String> arguments) {
    ProcessBuilder gateway = ChildEnvironment.of(LauncherCommand.command(arguments), environment);
    gateway.environment().put(Starter.VARIABLE, Starter.BACKGROUND.name());
    return gateway.redirectErrorStream(true);
  }

  /** Restarts the gateway, however it was started, and returns the status of the new one. */
  public static Json restart(Terminal terminal) throws InterruptedException {
    ControlClient gateway = new ControlClient(terminal.home());
    RestartMarker marker = new RestartMarker(terminal.home());
    ExistingGateway existing = new ExistingGateway(terminal.home(), terminal::remark);
    try (Spinner waiting = terminal.spin("Restarting the gateway")) {
      existing.awaitRestart();
      GatewayInfoFile old = gateway.address();
      gateway.restartGateway();
      while (old.equals(terminal.anyRunningGateway()) && !marker.isSet()) {
        Thread.sleep(POLL_MILLIS);
      }
      existing.awaitRestart();
      Json status = new ControlClient(terminal.home(), LONGEST_START).wholeStatusIfRunning();
      if (status == null) {
        throw new ExitException(
            ExitException.FAULT,
            "The gateway has stopped, and no new one has started. To see why, run: mcpvisor logs");
      }
      return status;
    }
  }

  /**
   * Returns once the gateway and its servers have exited. A gateway that does not stop is killed.
   */
  public static GatewayInfoFile stop(Terminal terminal) throws InterruptedException {
    ControlClient gateway = new ControlClient(terminal.home());
    GatewayInfoFile address = gateway.address();
    boolean hasStopped;
    try (Spinner waiting = terminal.spin("Stopping the gateway")) {
      hasStopped = awaitEnd(terminal, address, requestStop(gateway));
    }
    if (!hasStopped) {
      terminal.remark("The gateway did not stop when asked, so it is killed.");
      new ExistingGateway(terminal.home(), terminal::remark).kill(address);
      if (!awaitEnd(terminal, address, Duration.ofSeconds(5))) {
        throw new ExitException(
            ExitException.FAULT,
            "The gateway at "
                + address
                + " could not be killed. Check which process has that id, who owns it, and which process has "
                + terminal.home().lockFile()
                + " open.");
      }
      ProcessTrees.awaitCleanUpAfter(address.pid());
    }
    return address;
  }

  /** Asks the gateway to stop, and returns how long to wait for it. */
  private static Duration requestStop(ControlClient gateway) {
    try {
      gateway.stop();
      return LONGEST_STOP;
    } catch (ExitException e) {
      // A closed port means that the gateway is already stopping.
      return e.code == ExitException.NO_GATEWAY ? LONGEST_STOP : Duration.ofSeconds(1);
    }
  }

  private static boolean awaitEnd(Terminal terminal, GatewayInfoFile address, Duration limit)
      throws InterruptedException {
    long end = System.nanoTime() + limit.toNanos();
    while (terminal.home().isTaken()) {
      GatewayInfoFile now = terminal.anyRunningGateway();
      if (now != null && now.pid() != address.pid()) {
        break;
      } else if (System.nanoTime() > end) {
        return false;
      }
      Thread.sleep(POLL_MILLIS);
    }
    return true;
  }

  private static boolean isOf(Process started, long pid) {
    return started.pid() == pid
        || ProcessQueries.list(started::descendants).stream().anyMatch(child -> child.pid() == pid);
  }
}
