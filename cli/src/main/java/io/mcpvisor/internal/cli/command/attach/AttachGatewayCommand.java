package io.mcpvisor.internal.cli.command.attach;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.cli.control.GatewayProcess;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.gateway.GatewayOptions;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/**
 * Runs the gateway that {@code attach} starts. It has no configured servers, and no {@code /mcp}.
 */
@Command(name = AttachGatewayCommand.NAME, hidden = true)
public final class AttachGatewayCommand implements Callable<Integer> {
  public static final String NAME = "attach-gateway";

  private final Terminal terminal;

  @Parameters(paramLabel = "CONFIG")
  private Path file = Path.of("");

  public AttachGatewayCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    AttachConfig config = new AttachConfig(file, terminal.home(), terminal.environment());
    GatewayOptions options =
        new GatewayOptions(
            config.read(),
            config,
            terminal.home(),
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            List.of(),
            terminal.environment(),
            new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
            AttachCommand::parse,
            true,
            () -> {});
    GatewayProcess.start(terminal, options).awaitStop(List.of(NAME, file.toString()));
    return ExitException.FINE;
  }
}
