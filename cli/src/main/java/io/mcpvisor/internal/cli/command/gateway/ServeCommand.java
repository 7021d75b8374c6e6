package io.mcpvisor.internal.cli.command.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.cli.command.attach.AttachCommand;
import io.mcpvisor.internal.cli.command.attach.GatewayStarter;
import io.mcpvisor.internal.cli.control.DetachedGateway;
import io.mcpvisor.internal.cli.control.GatewayProcess;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.options.FilterOptions;
import io.mcpvisor.internal.cli.options.ListenOptions;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigRereader;
import io.mcpvisor.internal.gateway.GatewayOptions;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.Log;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "serve",
    description =
        "Starts the servers in a config file and serves them at /mcp, until Ctrl-C or SIGTERM.")
public final class ServeCommand implements Callable<Integer> {

  /** {@code proxy} passes this flag, so that servers do not inherit its client's secrets. */
  static final String STARTED_BY_CLIENT = "--started-by-client";

  private final Terminal terminal;

  @Mixin private ConfigOption file = new ConfigOption();
  @Mixin private FilterOptions filter = new FilterOptions();

  @Mixin private ListenOptions listen = new ListenOptions();

  @Option(
      names = {"-d", "--background"},
      description = "Return once the gateway serves, and leave it running until mcpvisor stop.")
  private boolean background;

  @Option(
      names = "--quiet",
      description = "Write only to the log. A failure to start is still printed.")
  private boolean quiet;

  @Option(names = STARTED_BY_CLIENT, hidden = true)
  private boolean isStartedByClient;

  @Spec private @Nullable CommandSpec spec;

  public ServeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, ConfigException {
    if (!quiet
        && terminal.runningGateway() != null
        && Upgrade.agreesTo(terminal, "Or stop it now, and serve as this command says?")) {
      // A mistake in the config must leave the older gateway running.
      withFlags(file.readToServe(terminal));
      DetachedGateway.stop(terminal);
    }
    if (background) {
      List<String> words =
          new ArrayList<>(
              requireNonNull(spec).root().commandLine().getParseResult().originalArgs());
      words.removeIf(word -> word.matches("(-d|--background|--quiet)(=.*)?"));
      words.add("--quiet");
      GatewayInfoFile address = DetachedGateway.start(terminal, words);
      terminal.say(
          "Serving at "
              + address.publicUrl()
              + "/mcp (pid "
              + address.pid()
              + "); the log is "
              + terminal.home().log());
      return ExitException.FINE;
    }
    try {
      serveUntilStopped();
      return ExitException.FINE;
    } catch (ExitException | ConfigException e) {
      if (quiet) {
        Log.noteFailedStart(terminal.home(), String.valueOf(e.getMessage()));
      }
      throw e;
    }
  }

  private void serveUntilStopped() throws InterruptedException, ConfigException {
    Config config = withFlags(file.readToServe(terminal));
    ConfigRereader rereader =
        new ConfigRereader(config, terminal.environment(), terminal.secrets());
    Map<String, String> inherited = Platform.variables(terminal.environment());
    inherited.remove(Terminal.TOKEN);
    GatewayOptions options =
        new GatewayOptions(
            config,
            () -> withFlags(rereader.read()),
            terminal.home(),
            listen.address(config),
            arguments(config, filter, listen),
            inherited,
            quiet ? new PrintStream(OutputStream.nullOutputStream(), false, UTF_8) : terminal.err(),
            AttachCommand::parse,
            false,
            this::stopAttachGateway);
    GatewayProcess gateway;
    // The start lock keeps an attached entry from starting a gateway while this one replaces the
    // old one.
    try (FileChannel startLock = takeStartLock()) {
      gateway = GatewayProcess.start(terminal, options);
    } catch (IOException e) {
      throw new UncheckedIOException("the lock of a start could not be closed", e);
    }
    List<String> again = new ArrayList<>(List.of("serve"));
    again.addAll(gateway.arguments());
    // By then, 1MCP's config.toml may name another host.
    if (config.dialect().equals(Dialect.ONE_MCP)
        && again.stream().noneMatch(word -> word.startsWith("--host="))) {
      again.add("--host=" + options.address().getHostString());
    }
    again.addAll(quiet ? List.of("--quiet") : List.of());
    again.addAll(isStartedByClient ? List.of(STARTED_BY_CLIENT) : List.of());
    gateway.awaitStop(again);
  }

  /**
   * A gateway that a client has started has the secrets of that client's shell, but also serves
   * every other client.
   */
  private Config withFlags(Config read) throws ConfigException {
    Config config = listen.apply(filter.apply(read));
    return isStartedByClient
        ? config.withServers(config.servers().stream().map(InheritedVariables::limit).toList())
        : config;
  }

  /**
   * Takes the start lock. Returns null if the home is unusable, which starting the gateway reports.
   */
  private @Nullable FileChannel takeStartLock() {
    try {
      return terminal.home().awaitTurnToStart(GatewayStarter.LONGEST_WAIT);
    } catch (IOException e) {
      return null;
    }
  }

  private void stopAttachGateway() {
    try {
      DetachedGateway.stop(terminal);
    } catch (ExitException e) {
      // It has probably exited by itself. If not, starting the gateway reports that the home is in
      // use.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns the arguments that start the same gateway from any folder, except for the port. */
  static List<String> arguments(Config config, FilterOptions filter, ListenOptions listen) {
    return Stream.of(
            List.of("--config", config.file().toAbsolutePath().normalize().toString()),
            filter.asArguments(),
            listen.asArguments())
        .flatMap(List::stream)
        .toList();
  }
}
