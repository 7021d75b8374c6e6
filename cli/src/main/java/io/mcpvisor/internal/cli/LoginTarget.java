package io.mcpvisor.internal.cli;

import io.mcpvisor.internal.config.ConfigException;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.oauth.Account;
import io.mcpvisor.internal.remote.RemoteLauncher;
import io.mcpvisor.internal.remote.Web;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.SystemClock;
import io.mcpvisor.internal.wire.Memory;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The remote server that {@code login} or {@code logout} is about. */
final class LoginTarget {
  @Parameters(paramLabel = "SERVER")
  String name = "";

  @Mixin private ConfigOption file = new ConfigOption();

  Endpoint.Remote endpoint(Terminal terminal) throws ConfigException {
    Endpoint endpoint = ConfigOption.serverOf(file.read(terminal), name).endpoint();
    if (endpoint instanceof Endpoint.Remote remote) {
      return remote;
    }
    throw new Exit(
        Exit.USAGE,
        endpoint instanceof Endpoint.Invalid invalid
            ? invalid.problem()
            : Text.quoted(name)
                + " is a local program, and has no login. It takes its credentials from its \"env\".");
  }

  Account account(Terminal terminal, Endpoint.Remote endpoint) {
    RemoteLauncher remote =
        new RemoteLauncher(terminal.environment(), Memory.belowHeap(), new SystemClock());
    return new Account(
        name,
        endpoint,
        terminal.home(),
        new Web(remote),
        remote.clock(),
        warning -> terminal.remark("Warning: " + warning));
  }

  /** The server as the running gateway has it; null if none does. */
  @Nullable ServerRow inGateway(Terminal terminal) {
    Json status = new ControlClient(terminal.home()).statusIfRunning();
    return status == null
        ? null
        : ServerRow.all(status).stream()
            .filter(row -> row.name().equals(name))
            .findAny()
            .orElse(null);
  }

  Exit cannotSave(Terminal terminal, IOException e) {
    return new Exit(
        Exit.FAULT,
        "Cannot change "
            + terminal.home().login(name).path()
            + " ("
            + Text.reason(e)
            + "). Check the permissions and the free space.");
  }
}
