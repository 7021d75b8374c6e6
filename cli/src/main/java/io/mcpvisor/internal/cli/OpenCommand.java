package io.mcpvisor.internal.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "open",
    description = "Opens the dashboard, with the right to see logs and to restart.")
final class OpenCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Option(names = "--print", description = "Only print the link. It works once, within 5 minutes.")
  private boolean print;

  OpenCommand(Terminal terminal) {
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
    return Exit.FINE;
  }
}
