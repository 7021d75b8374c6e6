package io.mcpvisor.internal.sandbox;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the folders with mcpvisor's own code, which runs outside every sandbox. */
final class OwnProgram {
  private OwnProgram() {}

  /**
   * Returns what this process runs from, what starts its successor, and what the command runs.
   * Blocks.
   */
  static Stream<Path> folders(Map<String, String> environment) throws IOException {
    Path jar = Path.of(System.getProperty("java.class.path").split(File.pathSeparator, 2)[0]);
    List<Path> folders =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home")),
                jar.toAbsolutePath().resolve("../..").normalize()));
    String launcher = System.getProperty("mcpvisor.launcher");
    if (launcher != null) {
      folders.add(installationOf(Path.of(launcher).toAbsolutePath()));
    }
    for (String entry : environment.getOrDefault("PATH", "").split(File.pathSeparator, -1)) {
      Path command = Path.of(entry, "mcpvisor");
      if (command.isAbsolute() && Files.isRegularFile(command)) {
        // A link cannot be made read-only, but its folder can.
        folders.add(Path.of(entry));
        if (Files.isSymbolicLink(command)) {
          folders.add(installationOf(command.toRealPath()));
        }
      }
    }
    return folders.stream();
  }

  /** A launcher lies in the folder bin of its installation, or at the top of a clone. */
  private static Path installationOf(Path launcher) {
    Path folder = launcher.resolve("..").normalize();
    Path above = folder.resolve("..").normalize();
    // A version manager's command may be a link to that manager, in a folder that many programs
    // share.
    boolean isOwn =
        Stream.of("lib/mcpvisor.jar", "lib/program.cjs", "releases")
            .map(above::resolve)
            .anyMatch(Files::exists);
    return folder.endsWith("bin") && isOwn ? above : folder;
  }
}
