package io.mcpvisor.internal.cli.command.clients;

import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.file.UserFolders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files that mcpvisor keeps for a user, which {@code uninstall} names or deletes. */
final class OwnFiles {
  /** The home may be a folder with other files too, so only these names are deleted in it. */
  private static final Pattern IN_THE_HOME =
      Pattern.compile(
          "adopted|catalogs|logins|logs|model|pins|setups|open-calls\\.bin|(edit|gateway|start)\\.lock"
              + "|(closed-sessions|gateway|incidents|owner-key|restart|restart-trial|secret-key|secrets|served-rules|session-key|tokens)\\.json(\\.\\w+)?");

  private final Terminal terminal;
  private final Path home;
  private final Path config;

  OwnFiles(Terminal terminal) {
    this.terminal = terminal;
    this.home = terminal.home().folder();
    this.config = UserFolders.configFile(terminal.environment());
  }

  void sayWhatStays() {
    List<String> kept =
        Stream.concat(Stream.of(config, home), programCopies().stream())
            .filter(Files::exists)
            .map(Path::toString)
            .toList();
    if (!kept.isEmpty()) {
      terminal.say("These stay, unless you add --purge: " + String.join(", ", kept) + ".");
    }
  }

  void delete(boolean dryRun) {
    List<Path> own =
        new ArrayList<>(
            List.of(config, DotEnv.beside(config), UserFolders.cache(terminal.environment())));
    ClientFiles.matching(home, "*")
        .filter(path -> IN_THE_HOME.matcher(String.valueOf(path.getFileName())).matches())
        .forEach(own::add);
    programCopies().ifPresent(own::add);
    for (Path path : own.stream().filter(Files::exists).toList()) {
      try {
        if (!dryRun) {
          deleteTree(path);
        }
        terminal.say((dryRun ? "Would delete " : "Deleted ") + path + ".");
      } catch (IOException | UncheckedIOException e) {
        terminal.remark(
            "Cannot delete all of "
                + path
                + ". Delete it yourself once your clients have restarted.");
      }
    }
    // A server may have put files in the working folder, so these go only if they are empty.
    for (Path folder :
        dryRun
            ? List.<Path>of()
            : List.of(terminal.home().workFolderPath(), home, config.resolveSibling(""))) {
      if (Files.isDirectory(folder) && !folder.toFile().delete()) {
        terminal.say(folder + " stays, since it has other files.");
      }
    }
  }

  /**
   * Returns the folder into which the npm package has copied the program, if this is such a copy.
   */
  private static Optional<Path> programCopies() {
    return Optional.ofNullable(System.getProperty("mcpvisor.launcher"))
        .map(launcher -> Path.of(launcher).toAbsolutePath().resolve("../..").normalize())
        .filter(folder -> Files.isRegularFile(folder.resolve("releases/current.json")));
  }

  private static void deleteTree(Path root) throws IOException {
    try (Stream<Path> tree = Files.walk(root)) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
