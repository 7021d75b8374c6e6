package io.mcpvisor.internal.cli;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Spelling;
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
        "Shows each server's state, faults first. Exits with 1 if one that is not optional is at fault.")
final class StatusCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Option(names = "--json", description = "Print JSON in place of the table.")
  private boolean json;

  @Parameters(paramLabel = "NAME", arity = "0..1", description = "Only this server.")
  private @Nullable String name;

  StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    Json status = new ControlClient(terminal.home()).status();
    if (name != null) {
      List<Json> all = status.get("servers").items();
      List<String> names = all.stream().map(row -> new ServerRow(row).name()).toList();
      if (!names.contains(name)) {
        throw new Exit(Exit.USAGE, Spelling.noSuchServer(name, names));
      }
      status = status.with("servers", List.of(all.get(names.indexOf(name))));
    }
    StatusReport report = new StatusReport(status, Instant.now());
    terminal.out().print(json ? status + "\n" : report.toString());
    terminal.out().flush();
    return report.needsAttention() ? Exit.FAULT : Exit.FINE;
  }
}
