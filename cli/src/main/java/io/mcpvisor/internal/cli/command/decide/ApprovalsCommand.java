package io.mcpvisor.internal.cli.command.decide;

import io.mcpvisor.internal.audit.CallQuery;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.output.CallRows;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "approvals",
    description = "Lists the calls that wait for your approval, with their exact arguments.")
public final class ApprovalsCommand implements Runnable {
  private final Terminal terminal;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  public ApprovalsCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    List<Json> held = new ControlClient(terminal.home()).view("approvals").get("approvals").items();
    if (json) {
      terminal.print(
          Json.object(
              "approvals",
              held.stream()
                  .map(
                      call ->
                          call.with("arguments", CallQuery.parse(call.get("argumentsText").text()))
                              .without("argumentsText"))
                  .toList()));
    } else if (held.isEmpty()) {
      terminal.remark("No call is waiting for approval.");
    } else {
      held.forEach(this::print);
      terminal.remark("To answer, run mcpvisor approve ID or mcpvisor deny ID.");
    }
  }

  static String nameOf(Json call) {
    return Text.printable(call.get("server").text() + "/" + call.get("tool").text());
  }

  private void print(Json call) {
    Duration left = Duration.between(Instant.now(), Instant.parse(call.get("expiresAt").text()));
    terminal
        .out()
        .println(
            terminal.style().bold(call.get("id").text() + "  " + nameOf(call))
                + "  expires in "
                + Units.duration(left));
    terminal.say(
        "  client     "
            + CallRows.clientOf(call)
            + (call.get("folder").text().isEmpty() ? "" : " in " + call.get("folder").text()));
    call.get("rules").items().forEach(rule -> terminal.say("  rule       " + rule));
    terminal.say("  arguments  " + call.get("argumentsText").text());
  }
}
