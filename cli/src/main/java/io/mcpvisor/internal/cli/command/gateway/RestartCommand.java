package io.mcpvisor.internal.cli.command.gateway;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "restart",
    description = "Restarts one server or the gateway, and returns when it is ready or has failed.")
public final class RestartCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "SERVER",
      arity = "0..1",
      description = "The server, as status names it.")
  private @Nullable String name;

  @Option(
      names = "--gateway",
      description =
          "Restart the gateway, with the same port and options. Clients on attach or proxy stay connected.")
  private boolean gateway;

  @Option(names = "--json", description = "Print the new status as JSON.")
  private boolean json;

  @Spec private @Nullable CommandSpec spec;

  public RestartCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, ConfigException {
    if (gateway == (name != null)) {
      throw new ParameterException(
          requireNonNull(spec).commandLine(),
          gateway
              ? "Give either SERVER or --gateway, and not both."
              : "Missing required parameter: 'SERVER', or the option --gateway");
    } else if (name == null) {
      restartGateway();
    } else {
      restartServer(name);
    }
    return ExitException.FINE;
  }

  private void restartGateway() throws InterruptedException, ConfigException {
    Json status = Upgrade.restart(terminal);
    Json url = status.get("gateway").get("url");
    if (json) {
      terminal.print(status);
    } else {
      terminal.say(
          "Restarted the gateway"
              + (url.isString() ? " at " + url.text() : "")
              + " (pid "
              + status.get("gateway").get("pid")
              + ").");
    }
  }

  private void restartServer(String name) {
    ServerRow server;
    try (Spinner waiting = terminal.spin("Restarting " + name)) {
      server = new ServerRow(new ControlClient(terminal.home()).restart(name));
    }
    String shown = Text.printable(name);
    if (json) {
      terminal.print(server.json());
    }
    FailureCause cause = server.enabled().lastFailure();
    if (server.state() == ServerState.IDLE && server.isAttached()) {
      terminal.remark(shown + " has no process to restart. It starts when its client needs it.");
    } else if (server.state() == ServerState.IDLE
        && !server.json().get("scope").text().equals("shared")) {
      terminal
          .err()
          .println(
              shown
                  + " has no process to restart. Each starts when its session or workspace needs it.");
    } else if (server.state() != ServerState.READY) {
      String why = cause == null ? "the gateway is shutting down" : cause.summary();
      String stderr =
          cause == null || cause.stderr().isEmpty()
              ? ""
              : "\nThe end of its stderr:\n" + cause.stderr().indent(4).stripTrailing();
      throw new ExitException(
          server.state() == ServerState.INVALID ? ExitException.USAGE : ExitException.FAULT,
          shown + " did not start: " + why + "." + stderr);
    } else if (!json) {
      terminal
          .out()
          .println(
              shown
                  + " is ready"
                  + (server.json().get("pid").isPresent()
                      ? " (pid " + server.figure("pid") + ")."
                      : "."));
    }
  }
}
