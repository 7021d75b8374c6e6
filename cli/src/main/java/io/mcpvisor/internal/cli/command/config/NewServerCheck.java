package io.mcpvisor.internal.cli.command.config;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.doctor.Diagnosis;
import io.mcpvisor.internal.cli.doctor.Finding;
import io.mcpvisor.internal.cli.doctor.StartupCheck;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tries a server whose entry has just been saved, and tells the user what is wrong with it. */
final class NewServerCheck {
  private static final Duration START_LIMIT = Duration.ofSeconds(20);

  /** A gateway reads a changed file within a second, but its filter may leave the server out. */
  private static final Duration RELOAD_LIMIT = Duration.ofSeconds(3);

  private static final long POLL_MILLIS = 100;

  private final Terminal terminal;
  private final Path file;
  private final String configFlag;
  private final String name;
  private final Instant createdAt = Instant.now();

  /**
   * Must be called before the entry is saved, to tell the new server from an older one of that
   * name.
   */
  NewServerCheck(Terminal terminal, ConfigOption config, String name) {
    this.terminal = terminal;
    this.file = config.path(terminal);
    this.configFlag = config.isGiven() ? " --config " + Text.argument(file.toString()) : "";
    this.name = name;
  }

  /**
   * Tries the server, and returns the exit code. Only a command that cannot be run is a fault,
   * because scripts add servers whose variables, logins or hosts are set up later.
   */
  int run() throws InterruptedException {
    ServerDefinition server = savedServer();
    if (server == null) {
      return ExitException.FINE;
    }
    Diagnosis diagnosis;
    try (Spinner waiting = terminal.spin("Trying " + name)) {
      diagnosis = diagnose(server);
    }
    report(diagnosis);
    return diagnosis.cannotRunCommand() ? ExitException.FAULT : ExitException.FINE;
  }

  /**
   * Returns null if there is nothing to try. An invalid entry was already reported when it was
   * saved.
   */
  private @Nullable ServerDefinition savedServer() {
    try {
      Config config = ConfigReader.read(file, terminal.environment(), terminal.secrets());
      return config.servers().stream()
          .filter(server -> server.name().equals(name))
          .filter(server -> !server.settings().get(Setting.DISABLED))
          .filter(server -> !(server.endpoint() instanceof Endpoint.Invalid))
          .findFirst()
          .orElse(null);
    } catch (ConfigException e) {
      terminal.remark("Warning: " + name + " was not tried. " + e.getMessage());
      return null;
    }
  }

  /**
   * Prefers a running gateway's result, since a second process might need the server's lock or
   * port.
   */
  private Diagnosis diagnose(ServerDefinition server) throws InterruptedException {
    ServerRow row = awaitStartInGateway();
    if (row == null || row.state() == ServerState.IDLE) {
      return StartupCheck.ofAll(
              List.of(server),
              Map.of(),
              START_LIMIT,
              terminal.home(),
              List.of(file, DotEnv.beside(file)),
              terminal.environment())
          .get(0);
    }
    FailureCause failure = row.lastFailure();
    if (failure != null) {
      Finding finding = StartupCheck.explain(name, row.state(), failure);
      return new Diagnosis(name, "did not start in the gateway", List.of(finding), failure);
    } else if (row.state() == ServerState.STARTING) {
      Finding finding =
          Finding.warning("slow-start", "To wait for it, run: " + Text.command("wait", name));
      String summary = "is still starting in the gateway after " + Units.duration(START_LIMIT);
      return new Diagnosis(name, summary, List.of(finding), null);
    }
    return new Diagnosis(name, "is " + row.state() + " in the gateway", List.of(), null);
  }

  /** Waits for the gateway to start the server. Returns null if no gateway loads the new entry. */
  private @Nullable ServerRow awaitStartInGateway() throws InterruptedException {
    long start = System.nanoTime();
    for (Json status = gatewayStatus(); status != null; status = gatewayStatus()) {
      ServerRow row =
          ServerRow.all(status).stream().filter(this::isNewServer).findFirst().orElse(null);
      Duration limit = row == null ? RELOAD_LIMIT : START_LIMIT;
      if ((row != null && row.state() != ServerState.STARTING)
          || System.nanoTime() - start > limit.toNanos()) {
        return row;
      }
      Thread.sleep(POLL_MILLIS);
    }
    return null;
  }

  private boolean isNewServer(ServerRow row) {
    return row.name().equals(name)
        && !row.json().get("attached").isTrue()
        && row.inStateFor(createdAt).isNegative();
  }

  /** Returns null unless a gateway serves this file, and answers. */
  private @Nullable Json gatewayStatus() {
    try {
      Json status = new ControlClient(terminal.home()).status();
      String served = status.get("gateway").get("config").text();
      return served.equals(file.toAbsolutePath().normalize().toString()) ? status : null;
    } catch (ExitException noAnswer) {
      return null;
    }
  }

  private void report(Diagnosis diagnosis) {
    String label =
        diagnosis.cannotRunCommand()
            ? "Error: "
            : diagnosis.findings().isEmpty() ? "" : "Warning: ";
    terminal.remark(label + name + " " + diagnosis.summary() + ".");
    diagnosis.findings().forEach(finding -> terminal.remark("    " + finding.text()));
    diagnosis.stderrTail().forEach(line -> terminal.remark("    | " + line));
    if (diagnosis.isFault()) {
      terminal.remark(
          "The entry is saved. To try it again, run: " + Text.command("doctor" + configFlag, name));
      terminal.remark("To take it out, run: " + Text.command("mcp remove" + configFlag, name));
    }
  }
}
