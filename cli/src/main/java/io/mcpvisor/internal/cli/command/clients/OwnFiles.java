package io.mcpvisor.internal.cli.command.clients;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.file.UserFolders;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files that mcpvisor keeps for a user, which {@code uninstall} names or deletes. */
final class OwnFiles {
  /** The home may be a folder with other files too, so only these are deleted in it. */
  private static final Pattern IN_THE_HOME =
      Pattern.compile(
          String.join(
              "|",
              "(adopted|catalogs|logins|pins|setups)/(entry-)?\\p{XDigit}{16}\\..+",
              "logs/(mcpvisor\\.log|events\\.jsonl|audit\\.jsonl)(\\.\\d)?",
              "open-calls\\.bin|(edit|gateway|start)\\.lock",
              "(closed-sessions|gateway|incidents|owner-key|restart|restart-trial|secret-key|secrets|served-rules|session-key|tokens)\\.json(\\.(lock|tmp|damaged))?"));

  private static final List<String> FOLDERS_IN_THE_HOME =
      List.of("adopted", "catalogs", "logins", "logs", "pins", "setups", "work");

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
    List<Path> whole =
        Stream.concat(
                Stream.of(config, UserFolders.cache(terminal.environment())),
                programCopies().stream())
            .filter(Files::exists)
            .toList();
    terminal.say(
        (dryRun ? "Would delete " : "Deleting ")
            + whole.stream().map(path -> path + ", ").collect(joining())
            + "mcpvisor's files in "
            + home
            + ".");
    if (dryRun) {
      return;
    }
    whole.forEach(this::deleteTree);
    Stream.concat(ClientFiles.matching(home, "*"), ClientFiles.matching(home, "*/*"))
        .filter(
            path ->
                IN_THE_HOME
                    .matcher(home.relativize(path).toString().replace(File.separatorChar, '/'))
                    .matches())
        .toList()
        .forEach(this::deleteTree);
    FOLDERS_IN_THE_HOME.stream()
        .map(home::resolve)
        .filter(Files::isDirectory)
        .forEach(ifEmpty -> ifEmpty.toFile().delete());
    for (Path folder : new LinkedHashSet<>(List.of(home, requireNonNull(config.getParent())))) {
      if (Files.isDirectory(folder) && !folder.toFile().delete()) {
        terminal.say(
            folder
                + " stays, with files that may be yours: "
                + ClientFiles.matching(folder, "*")
                    .map(path -> String.valueOf(path.getFileName()))
                    .collect(joining(", "))
                + ".");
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

  private void deleteTree(Path root) {
    try (Stream<Path> tree = Files.walk(root)) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException | UncheckedIOException e) {
      terminal.remark(
          "Cannot delete all of "
              + root
              + ". Delete it yourself once your clients have restarted.");
    }
  }
}
