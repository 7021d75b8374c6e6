package io.mcpvisor.internal.cli.command.decide;

import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "deny", description = "Refuses a held call, so that it is never sent.")
public final class DenyCommand implements Runnable {
  private final Terminal terminal;

  @Parameters(paramLabel = "ID", description = "The call, as mcpvisor approvals names it.")
  private String id = "";

  public DenyCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    terminal.say(
        "Denied "
            + ApprovalsCommand.nameOf(
                new ControlClient(terminal.home()).decide("deny", Map.of("id", id)))
            + ".");
  }
}
