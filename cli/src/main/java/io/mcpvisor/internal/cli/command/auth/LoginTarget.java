package io.mcpvisor.internal.cli.command.auth;

import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.concurrent.SystemClock;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.oauth.LoginService;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.http.PlainHttpClient;
import io.mcpvisor.internal.transport.http.RemoteLauncher;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The remote server that {@code login} or {@code logout} acts on. */
final class LoginTarget {
  @Parameters(paramLabel = "SERVER")
  String name = "";

  @Mixin private ConfigOption file = new ConfigOption();

  Endpoint.Remote endpoint(Terminal terminal) throws ConfigException {
    Endpoint endpoint = ConfigOption.serverOf(file.read(terminal), name).endpoint();
    if (endpoint instanceof Endpoint.Remote remote) {
      return remote;
    }
    throw new ExitException(
        ExitException.USAGE,
        endpoint instanceof Endpoint.Invalid invalid
            ? invalid.problem()
            : Text.quoted(name)
                + " is a local program, and has no login. It takes its credentials from its \"env\".");
  }

  LoginService loginService(Terminal terminal, Endpoint.Remote endpoint) {
    RemoteLauncher remote =
        new RemoteLauncher(terminal.environment(), MemoryBudgets.belowHeap(), new SystemClock());
    return new LoginService(
        name,
        endpoint,
        terminal.home(),
        terminal.secrets().encryption(),
        new PlainHttpClient(remote),
        remote.clock(),
        warning -> terminal.remark("Warning: " + warning));
  }

  /** Returns the server's status in the running gateway, or null if no gateway has it. */
  @Nullable ServerRow inGateway(Terminal terminal) {
    Json status = new ControlClient(terminal.home()).statusIfRunning();
    return status == null
        ? null
        : ServerRow.all(status).stream()
            .filter(row -> row.name().equals(name))
            .findAny()
            .orElse(null);
  }

  ExitException cannotSave(Terminal terminal, IOException e) {
    return new ExitException(
        ExitException.FAULT,
        "Cannot change "
            + terminal.home().login(name).path()
            + " ("
            + Text.reason(e)
            + "). Check the permissions and the free space.");
  }
}
