package io.mcpvisor.internal.cli.options;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose a command's config file. */
public final class ConfigOption {
  private static final String EXAMPLE =
      """
      {
        "mcpServers": {
          "files": {
            "command": "npx",
            "args": ["-y", "@modelcontextprotocol/server-filesystem", "."]
          }
        }
      }""";

  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description =
          "Any client's config file. Default: the running gateway's, else mcpvisor's own mcp.json, else 1MCP's.")
  private @Nullable Path file;

  @Option(
      names = "--config-dir",
      paramLabel = "FOLDER",
      description = "The same as --config FOLDER/mcp.json.")
  private @Nullable Path folder;

  public boolean isGiven() {
    return file != null || folder != null;
  }

  public Path path(Terminal terminal) {
    if (isGiven()) {
      return file != null ? file : requireNonNull(folder).resolve("mcp.json");
    }
    GatewayInfoFile running = terminal.runningGateway();
    return running != null && !running.config().isEmpty()
        ? Path.of(running.config())
        : ConfigLocator.defaultFile(terminal.environment());
  }

  /** Returns these options as arguments for an mcpvisor command that runs in another folder. */
  public List<String> asArguments(Terminal terminal) {
    return isGiven()
        ? List.of("--config", path(terminal).toAbsolutePath().normalize().toString())
        : List.of();
  }

  public Config read(Terminal terminal) throws ConfigException {
    return read(terminal, path(terminal));
  }

  /**
   * Reads the config for a new gateway. Unlike {@link #read}, it ignores a running gateway's
   * config.
   */
  public Config readToServe(Terminal terminal) throws ConfigException {
    return read(
        terminal, isGiven() ? path(terminal) : ConfigLocator.defaultFile(terminal.environment()));
  }

  private Config read(Terminal terminal, Path path) throws ConfigException {
    if (!isGiven() && !Files.exists(path)) {
      throw new ExitException(
          ExitException.USAGE,
          "There is no config file yet. Create "
              + path
              + " like this:\n\n"
              + EXAMPLE
              + "\n\nOr take the servers of the clients on this machine: mcpvisor import\nOr name a file that you have: mcpvisor serve --config FILE");
    }
    return ConfigReader.read(path, terminal.environment(), terminal.secrets());
  }

  public static ServerDefinition serverOf(Config config, String name) {
    List<String> names = config.servers().stream().map(ServerDefinition::name).toList();
    if (!names.contains(name)) {
      throw new ExitException(
          ExitException.USAGE,
          config.file()
              + " has no server "
              + Text.quoted(name)
              + "."
              + DidYouMean.hint(name, names)
              + " It has: "
              + Text.printable(String.join(", ", names))
              + ".");
    }
    return config.servers().get(names.indexOf(name));
  }

  /** Runs an edit under the home's edit lock, so that two mcpvisor commands cannot interleave. */
  public static void editing(Terminal terminal, Edit edit) throws ConfigException {
    editing(terminal, false, edit);
  }

  /** A dry run takes no lock, and so creates nothing in the home. */
  public static void editing(Terminal terminal, boolean dryRun, Edit edit) throws ConfigException {
    try (FileChannel editLock = dryRun ? null : terminal.home().awaitTurnToEdit()) {
      edit.run();
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT,
          "Cannot use "
              + terminal.home().folder()
              + " ("
              + Text.reason(e)
              + "). Set MCPVISOR_HOME to a folder that you can write to.");
    }
  }

  @FunctionalInterface
  public interface Edit {
    void run() throws ConfigException, IOException;
  }
}
