package io.mcpvisor.internal.process;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds a command the way the server's own shell would, and says why when it cannot. */
public final class CommandLookup {

  private static final String USUAL_PATH = "/usr/local/bin:/usr/bin:/bin";
  private static final List<String> EXTENSIONS =
      Platform.isWindows() ? List.of(".exe", ".com", ".cmd", ".bat", "") : List.of("");

  private CommandLookup() {}

  /**
   * The absolute path of a program.
   *
   * @throws IOException with the cause and the cure, in words for the user
   */
  public static Path find(String program, Map<String, String> environment, Path folder)
      throws IOException {
    String name =
        "the command " + '"' + program + '"'; // Not cut short, so that secrets can be masked.
    String aboutArguments =
        program.strip().contains(" ") ? " If it includes arguments, move them to \"args\"." : "";
    if (!program.contains("/") && !program.contains(File.separator)) {
      String path =
          requireNonNullElse(environment.get("PATH"), environment.getOrDefault("Path", USUAL_PATH));
      Path found = onPath(program, path, folder);
      if (found == null) {
        throw new IOException(
            name
                + " was not found on the PATH. Install it, or give its full path in \"command\"."
                + aboutArguments);
      }
      return found;
    }
    Path file = folder.resolve(program);
    Path found = runnable(file);
    if (found != null) {
      return found;
    } else if (Files.isDirectory(file)) {
      throw new IOException(name + " is a folder. Name the program in it.");
    } else if (Files.exists(file)) {
      throw new IOException(
          name
              + " is not executable. Run chmod +x on it, or make its interpreter the \"command\".");
    }
    throw new IOException(
        name + " was not found at " + file.normalize() + ". Correct the path." + aboutArguments);
  }

  static @Nullable Path onPath(String program, String path) {
    return onPath(program, path, Path.of("").toAbsolutePath());
  }

  private static @Nullable Path onPath(String program, String path, Path folder) {
    for (String entry : path.split(File.pathSeparator, -1)) {
      try {
        Path found = entry.isEmpty() ? null : runnable(folder.resolve(entry).resolve(program));
        if (found != null) {
          return found;
        }
      } catch (InvalidPathException e) {
        // A shell skips such an entry too.
      }
    }
    return null;
  }

  private static @Nullable Path runnable(Path file) {
    for (String extension : EXTENSIONS) {
      Path candidate = Path.of(file + extension);
      if (Files.isRegularFile(candidate) && Files.isExecutable(candidate)) {
        return candidate;
      }
    }
    return null;
  }
}
