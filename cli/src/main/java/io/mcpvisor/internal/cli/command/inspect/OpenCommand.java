package io.mcpvisor.internal.cli.command.inspect;

import io.mcpvisor.internal.cli.control.Browser;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "open",
    description =
        "Opens the dashboard, with permission to see calls and logs, approve calls, and switch and restart servers.")
public final class OpenCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Option(names = "--print", description = "Only print the link. It works once, within 5 minutes.")
  private boolean print;

  public OpenCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    ControlClient gateway = new ControlClient(terminal.home());
    String link = gateway.address().url() + "/#ticket=" + gateway.ticket();
    terminal.say(link);
    if (!print && !Browser.open(terminal, link)) {
      terminal.remark("No browser could be opened. Paste that link into one; it works once.");
    }
    return ExitException.FINE;
  }
}
