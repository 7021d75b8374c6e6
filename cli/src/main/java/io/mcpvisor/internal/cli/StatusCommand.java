package io.mcpvisor.internal.cli;

import io.mcpvisor.internal.json.Json;
import java.time.Instant;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Shows each server's state, faults first. Exits with 1 if one that is not optional is at fault.")
final class StatusCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Option(names = "--json", description = "Print JSON in place of the table.")
  private boolean json;

  StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    Json status = new ControlClient(terminal.home()).status();
    StatusReport report = new StatusReport(status, Instant.now());
    terminal.out().print(json ? status + "\n" : report.toString());
    terminal.out().flush();
    return report.needsAttention() ? Exit.FAULT : Exit.FINE;
  }
}
