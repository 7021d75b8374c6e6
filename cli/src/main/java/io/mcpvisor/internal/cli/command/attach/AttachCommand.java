package io.mcpvisor.internal.cli.command.attach;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.attach.AttachOptions;
import io.mcpvisor.internal.attach.AttachRequest;
import io.mcpvisor.internal.attach.AttachRequest.Field;
import io.mcpvisor.internal.cli.control.LauncherCommand;
import io.mcpvisor.internal.cli.forwarder.Forwarder;
import io.mcpvisor.internal.cli.options.ServerOptions;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.storage.Home;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * Defines the flags of {@code attach}. The launcher runs this command only where it finds no Perl
 * for the lighter {@code lib/forwarder.pl}.
 */
@Command(
    name = "attach",
    description =
        "Runs one client's server under the gateway, which starts on demand. Put it before the server's command in the client's config.")
public final class AttachCommand implements Callable<Integer> {
  private final @Nullable Terminal terminal;

  @Mixin private ServerOptions server = new ServerOptions();

  @Option(
      names = "--lazy",
      description = "Start the server at the first call, once its tools are known.")
  private boolean lazy;

  @Option(
      names = "--no-saved-catalog",
      description =
          "Let the client wait for the server, and do not answer it from the server's last run.")
  private boolean noSavedCatalog;

  @Option(
      names = "--share",
      description =
          "Share one process among entries whose command, settings, folder and variables are the same.")
  private boolean share;

  @Option(
      names = "--home",
      paramLabel = "FOLDER",
      description = "The gateway's home, for a client that does not pass MCPVISOR_HOME on.")
  private @Nullable Path home;

  @Spec private @Nullable CommandSpec spec;

  /** {@code terminal} is null if the command is only used for parsing. */
  private AttachCommand(@Nullable Terminal terminal) {
    this.terminal = terminal;
  }

  public static CommandLine create(Terminal terminal) {
    return ServerOptions.commandLineOf(new AttachCommand(terminal));
  }

  /** Parses the arguments that a forwarder was started with. */
  public static AttachOptions parse(AttachRequest request) throws ConfigException {
    AttachCommand command = new AttachCommand(null);
    try {
      ServerOptions.commandLineOf(command)
          .parseArgs(request.all(Field.ARGUMENT).toArray(String[]::new));
      return command.options(Path.of(request.get(Field.FOLDER)), request.environment());
    } catch (ParameterException | InvalidPathException e) {
      throw new ConfigException(e.getMessage() + ". Run mcpvisor attach --help for the usage.");
    }
  }

  @Override
  public Integer call() throws ConfigException {
    Terminal client = requireNonNull(terminal);
    List<String> words = requireNonNull(spec).root().commandLine().getParseResult().originalArgs();
    Forwarder.Options entry =
        new Forwarder.Options(
            words.subList(1, words.size()),
            options(Path.of(""), client.environment()).server().settings(),
            home == null ? client.home() : new Home(home.toAbsolutePath()),
            LauncherCommand.command(List.of(AttachHelperCommand.NAME)));
    WrapCommand.remarkOnKeyboard(client);
    return new Forwarder(entry, client.out(), client.err()).run(client.in());
  }

  private AttachOptions options(Path folder, Map<String, String> environment)
      throws ConfigException {
    if (lazy && noSavedCatalog) {
      throw new ConfigException(
          "--lazy lists tools from the saved catalog. Remove either it or --no-saved-catalog.");
    }
    return new AttachOptions(
        server.toDefinition(folder, environment), !noSavedCatalog, lazy, share);
  }
}
