package io.mcpvisor.internal.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "stop",
    description = "Stops the gateway, and returns when it and its servers are gone.")
final class StopCommand implements Callable<Integer> {
  private final Terminal terminal;

  StopCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    terminal.say("Stopped the gateway at " + Background.stop(terminal) + ".");
    return Exit.FINE;
  }
}
