package io.mcpvisor.internal.cli.command.inspect;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.FlagSettingsReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "wait",
    description = "Waits until the gateway runs, and no required server is starting or at fault.")
public final class WaitCommand implements Callable<Integer> {
  private static final long POLL_MILLIS = 100;

  private final Terminal terminal;

  @Parameters(
      paramLabel = "SERVER",
      arity = "0..1",
      description = "Wait only for this server, even if it is optional.")
  private @Nullable String name;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "How long to wait. Default: 30s.")
  private String timeout = "30s";

  @Option(names = "--json", description = "Print the servers' status as JSON.")
  private boolean json;

  public WaitCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    Duration limit = FlagSettingsReader.timeout(timeout);
    ControlClient gateway = new ControlClient(terminal.home(), limit);
    long end = System.nanoTime() + limit.toNanos();
    Json status;
    try (Spinner waiting =
        terminal.spin("Waiting for " + requireNonNullElse(name, "the servers"))) {
      for (status = poll(gateway);
          !allAreUp(status) && System.nanoTime() < end;
          status = poll(gateway)) {
        Thread.sleep(POLL_MILLIS);
      }
    }
    status = status == null ? gateway.configuredStatus() : status;
    List<ServerRow> awaited = awaited(status);
    if (json) {
      terminal.print(Json.object("servers", awaited.stream().map(ServerRow::json).toList()));
    }
    if (!allAreUp(status)) {
      throw new ExitException(
          ExitException.FAULT,
          awaited.stream()
              .filter(server -> !isUp(server))
              .map(server -> describeNotReady(server, limit))
              .collect(joining("\n")));
    } else if (!json) {
      terminal.say(name == null ? "Ready." : name + " is " + awaited.get(0).state() + ".");
    }
    return ExitException.FINE;
  }

  /**
   * Returns the status, or null if no gateway runs yet. An attached server counts only if it is
   * named.
   */
  private @Nullable Json poll(ControlClient gateway) {
    Json whole = name == null ? null : gateway.wholeStatusIfRunning();
    boolean isAttached =
        whole != null
            && ServerRow.all(whole).stream()
                .anyMatch(row -> row.isAttached() && row.name().equals(name));
    return isAttached ? whole : gateway.statusIfRunning();
  }

  private boolean allAreUp(@Nullable Json status) {
    return status != null && awaited(status).stream().allMatch(WaitCommand::isUp);
  }

  private List<ServerRow> awaited(Json status) {
    return name != null
        ? ServerRow.allNamed(status, name).stream().map(ServerRow::enabled).toList()
        : ServerRow.all(status).stream().filter(server -> !server.isOptional()).toList();
  }

  private static boolean isUp(ServerRow server) {
    return server.state() != ServerState.STARTING && !server.state().isFault();
  }

  private static String describeNotReady(ServerRow server, Duration limit) {
    FailureCause cause = server.lastFailure();
    return Text.printable(
        server.name()
            + " is still "
            + server.state()
            + " after "
            + Units.duration(limit)
            + (cause == null ? "" : ": " + cause.brief())
            + ". For more, run: "
            + Text.command("logs", server.name()));
  }
}
