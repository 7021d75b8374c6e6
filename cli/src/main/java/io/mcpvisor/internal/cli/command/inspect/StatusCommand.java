package io.mcpvisor.internal.cli.command.inspect;

import io.mcpvisor.internal.cli.command.gateway.Upgrade;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description =
        "Shows each server's state, faults first. Exits with 1 if a server that is not optional is at fault.")
public final class StatusCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Option(names = "--json", description = "Print JSON in place of the table.")
  private boolean json;

  @Parameters(
      paramLabel = "SERVER",
      arity = "0..1",
      description = "Only this server, with its last incidents.")
  private @Nullable String name;

  public StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, ConfigException {
    Upgrade.offer(terminal);
    ControlClient gateway = new ControlClient(terminal.home());
    Json status = gateway.status();
    List<Json> incidents = List.of();
    if (name != null) {
      List<ServerRow> named = ServerRow.allNamed(status, name);
      incidents = gateway.incidents(name);
      Json history = Json.of(incidents);
      status =
          status.with(
              "servers", named.stream().map(row -> row.json().with("incidents", history)).toList());
    }
    StatusReport report = new StatusReport(status, Instant.now(), terminal.style());
    if (json) {
      terminal.print(status);
    } else {
      terminal.out().print(report);
      IncidentTable.lines(incidents, Instant.now()).forEach(terminal::say);
      terminal.out().flush();
    }
    return report.needsAttention() ? ExitException.FAULT : ExitException.FINE;
  }
}
