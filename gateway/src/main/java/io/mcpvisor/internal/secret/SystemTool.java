package io.mcpvisor.internal.secret;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.process.ChildEnvironment;
import io.mcpvisor.internal.process.CommandLookup;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.text.Units;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs a program of the system's store. A key goes through stdin and stdout, and never into an
 * argument.
 */
record SystemTool(String program, Map<String, String> environment) {
  private static final Duration WITHOUT_PERSON = Duration.ofSeconds(10);
  private static final Duration WITH_PERSON = Duration.ofMinutes(2);
  private static final int LONGEST_OUTPUT = 16 << 10;

  /** An exit code, with stdout and stderr together. */
  record Exit(int code, String output) {}

  boolean isInstalled() {
    try {
      find();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  Exit run(boolean mayPrompt, String input, String... args) throws IOException {
    List<String> words = Stream.concat(Stream.of(find().toString()), Stream.of(args)).toList();
    Process process =
        ProcessTrees.startDetached(
            ChildEnvironment.of(words, environment).redirectErrorStream(true));
    try (InputStream output = process.getInputStream()) {
      try (OutputStream stdin = process.getOutputStream()) {
        stdin.write(input.getBytes(UTF_8));
      } catch (IOException exitedAlready) {
        // Its exit code and its output say why.
      }
      Duration limit = mayPrompt ? WITH_PERSON : WITHOUT_PERSON;
      if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new IOException(
            "the system's store has not answered in "
                + Units.duration(limit)
                + ", and may be locked. Run: mcpvisor secret unlock");
      }
      // A daemon that the program has started may hold the pipe open, so this reads only what is
      // there.
      return new Exit(
          process.exitValue(),
          new String(output.readNBytes(Math.min(output.available(), LONGEST_OUTPUT)), UTF_8)
              .strip());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("the wait for " + program + " was interrupted", e);
    } finally {
      process.destroyForcibly();
    }
  }

  /** A client may have started mcpvisor with a PATH of its own. */
  private Path find() throws IOException {
    return CommandLookup.find(
        program,
        Map.of("PATH", environment.getOrDefault("PATH", "/bin") + ":/usr/bin:/usr/local/bin"),
        Path.of("/"));
  }
}
