package io.mcpvisor.internal.cli;

import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.config.ConfigException;
import io.mcpvisor.internal.config.ConfigReader;
import io.mcpvisor.internal.config.Discovery;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which config file a command is about. */
final class ConfigOption {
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
      description = "Any client's config file. Default: mcpvisor's own mcp.json, else 1MCP's.")
  private @Nullable Path file;

  @Option(
      names = "--config-dir",
      paramLabel = "FOLDER",
      description = "The same as --config FOLDER/mcp.json.")
  private @Nullable Path folder;

  boolean isGiven() {
    return file != null || folder != null;
  }

  Path path(Terminal terminal) {
    return file != null
        ? file
        : folder != null
            ? folder.resolve("mcp.json")
            : Discovery.defaultFile(terminal.environment());
  }

  Config read(Terminal terminal) throws ConfigException {
    Path path = path(terminal);
    if (!isGiven() && !Files.exists(path)) {
      throw new Exit(
          Exit.USAGE,
          "There is no config file yet. Create "
              + path
              + " like this:\n\n"
              + EXAMPLE
              + "\n\nOr take the servers of the clients on this machine: mcpvisor import\nOr name a file that you have: mcpvisor serve --config FILE");
    }
    return ConfigReader.read(path, terminal.environment());
  }

  /** Changes a file with no other mcpvisor command between its reading and its writing. */
  static void editing(Terminal terminal, Edit edit) throws ConfigException {
    try (FileChannel turn = terminal.home().awaitTurnToEdit()) {
      edit.run();
    } catch (IOException e) {
      throw new Exit(
          Exit.FAULT,
          "Cannot use "
              + terminal.home().folder()
              + " ("
              + Text.reason(e)
              + "). Set MCPVISOR_HOME to a folder that you can write to.");
    }
  }

  @FunctionalInterface
  interface Edit {
    void run() throws ConfigException;
  }
}
