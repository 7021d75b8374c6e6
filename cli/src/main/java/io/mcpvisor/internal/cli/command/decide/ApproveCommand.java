package io.mcpvisor.internal.cli.command.decide;

import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "approve", description = "Lets a held call run, once.")
public final class ApproveCommand implements Runnable {
  private final Terminal terminal;

  @Parameters(paramLabel = "ID", description = "The call, as mcpvisor approvals names it.")
  private String id = "";

  @Option(
      names = "--session",
      description =
          "Also approve this tool for the rest of that client's session, until the rule or the tool changes.")
  private boolean session;

  public ApproveCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    Json call =
        new ControlClient(terminal.home())
            .decide("approve", session ? Map.of("id", id, "session", "true") : Map.of("id", id));
    terminal.say(
        "Approved " + ApprovalsCommand.nameOf(call) + (session ? " for its session." : ", once."));
  }
}
