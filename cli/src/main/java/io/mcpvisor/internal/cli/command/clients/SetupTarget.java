package io.mcpvisor.internal.cli.command.clients;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.LauncherCommand;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.doctor.Diagnosis;
import io.mcpvisor.internal.cli.doctor.StartupCheck;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.setup.ServerSplit;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The gateway that {@code setup} points a client at. Checks whether each server works there. */
final class SetupTarget implements ServerSplit.Gateway {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  private final Terminal terminal;
  private final @Nullable Config config;
  private final @Nullable TagFilter selection;
  private final boolean isStartedByClient;
  private final @Nullable Json status;

  /** {@code config} is null if nothing is known of the gateway's servers. */
  SetupTarget(
      Terminal terminal,
      @Nullable Config config,
      @Nullable TagFilter selection,
      boolean isStartedByClient) {
    this.terminal = terminal;
    this.config = config;
    this.selection = selection;
    this.isStartedByClient = isStartedByClient;
    this.status =
        config == null || terminal.runningGateway() == null
            ? null
            : new ControlClient(terminal.home()).statusIfRunning();
  }

  @Override
  public List<ServerDefinition> servers() {
    return config == null ? List.of() : config.servers();
  }

  @Override
  public @Nullable TagFilter selection() {
    return selection;
  }

  @Override
  public Optional<String> problemWith(ServerDefinition server, boolean clientHasLogin) {
    ServerState state = stateOf(server);
    List<String> lacking =
        config == null
            ? List.of()
            : LauncherCommand.lacking(terminal, config, LauncherCommand.locationVariables(terminal))
                .keySet()
                .stream()
                .filter(server.variables()::containsKey)
                .toList();
    if (status != null && state == null) {
      return Optional.of("the gateway that runs now does not serve it");
    } else if (config != null
        && !lacking.isEmpty()
        && (isStartedByClient || state == ServerState.INVALID)) {
      return Optional.of(
          "the gateway would lack "
              + String.join(", ", lacking)
              + " of your shell; put that in "
              + DotEnv.beside(config.file())
              + ", and run this command again");
    } else if (state == ServerState.NEEDS_AUTH
        || (clientHasLogin && !Files.exists(terminal.home().login(server.name()).path()))) {
      return Optional.of(needsLogin(server));
    } else if (state != null && state.isFault()) {
      return Optional.of(
          "it is " + state + " in the gateway; see " + Text.command("status", server.name()));
    }
    return state != ServerState.READY
            && server.endpoint() instanceof Endpoint.Remote remote
            && remote.headers().keySet().stream().noneMatch("Authorization"::equalsIgnoreCase)
        ? problemWhenConnecting(server)
        : Optional.empty();
  }

  /** Connects to the server to see if it needs a login, since the client's may be in a keychain. */
  private Optional<String> problemWhenConnecting(ServerDefinition server) {
    Diagnosis found;
    try (Spinner waiting = terminal.spin("Trying " + Text.printable(server.name()))) {
      found =
          StartupCheck.ofAll(
                  List.of(server),
                  Map.of(),
                  CONNECT_TIMEOUT,
                  terminal.home(),
                  List.of(),
                  terminal.environment())
              .get(0);
    }
    if (found.findings().stream().anyMatch(finding -> finding.kind().equals("needs-auth"))) {
      return Optional.of(needsLogin(server));
    }
    return found.isFault()
        ? Optional.of(
            "mcpvisor could not connect to it, and so cannot tell whether it needs a login; see "
                + Text.command("doctor", server.name()))
        : Optional.empty();
  }

  private static String needsLogin(ServerDefinition server) {
    return "it needs a login that the gateway lacks; run "
        + Text.command("login", server.name())
        + ", and then this command again";
  }

  private @Nullable ServerState stateOf(ServerDefinition server) {
    return status == null
        ? null
        : ServerRow.all(status).stream()
            .filter(row -> row.name().equals(server.name()) && !row.isAttached())
            .map(ServerRow::state)
            .findFirst()
            .orElse(null);
  }
}
