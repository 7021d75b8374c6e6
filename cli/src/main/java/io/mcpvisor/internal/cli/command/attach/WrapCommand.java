package io.mcpvisor.internal.cli.command.attach;

import io.mcpvisor.internal.bridge.StdioBridge;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.cli.options.ServerOptions;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.sandbox.HomeGuard;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "wrap",
    description =
        "Supervises one server for one client, with no gateway. Put it before the server's command in the client's config.")
public final class WrapCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Mixin private ServerOptions server = new ServerOptions();

  private WrapCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  public static CommandLine create(Terminal terminal) {
    return ServerOptions.commandLineOf(new WrapCommand(terminal));
  }

  @Override
  public Integer call() throws ConfigException {
    ServerDefinition definition = server.toDefinition(Path.of(""), terminal.environment());
    if (definition.settings().get(Setting.PIN)) {
      throw new ExitException(
          ExitException.USAGE, "wrap keeps no pins. For --pin, use mcpvisor attach in its place.");
    }
    return serve(
        terminal,
        new StdioBridge(
            new Pool(
                Settings.DEFAULTS,
                terminal.environment(),
                remote -> remote,
                Pins.Source.NONE,
                new HomeGuard(terminal.home(), terminal.environment(), List::of)),
            definition,
            terminal.environment(),
            terminal.out(),
            terminal.err()));
  }

  /** Serves the client until it closes its pipes or sends a signal. */
  public static int serve(Terminal terminal, StdioBridge bridge) {
    Runtime.getRuntime().addShutdownHook(new Thread(bridge::close, "mcpvisor shutdown"));
    remarkOnKeyboard(terminal);
    if (!bridge.serve(terminal.in())) {
      throw new ExitException(
          ExitException.FAULT,
          "The client closed stdin and did not read its last replies, which are cut off.");
    }
    return ExitException.FINE;
  }

  static void remarkOnKeyboard(Terminal terminal) {
    if (terminal.readsKeyboard()) {
      terminal.remark(
          "This command is for an MCP client to run, and now waits for one on stdin. Ctrl-C ends it.");
    }
  }
}
