package io.mcpvisor.internal.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.text.Units;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a user's login shell to learn its PATH. All who ask share one run, and its answer. */
final class LoginShellQuery {
  static final Duration TIME_LIMIT = Duration.ofSeconds(10);

  /** A shell may have been slow only because the machine was starting, so it gets another turn. */
  private static final Duration RETRY_AFTER = Duration.ofMinutes(5);

  private static final int MAX_ANSWERS = 64;
  private static final int MAX_LINE = 64 << 10;

  /** The shell gets these, as at a login. It gets no client's secrets, and no client's PATH. */
  private static final Set<String> KEPT =
      Set.of("HOME", "USER", "LOGNAME", "SHELL", "ZDOTDIR", "XDG_CONFIG_HOME");

  /** Sets our line apart from what the profile prints. */
  private static final String LABEL = "mcpvisor-path:";

  /** Shells differ in how they expand PATH, but each can run a program with a quoted argument. */
  private static final String PRINT_PATH =
      "/bin/sh -c 'printf \"%s\\n\" \"\" \"" + LABEL + "$PATH\"'";

  /** By the shell's variables, since attached entries may come with homes of their own. */
  private static final Map<Map<String, String>, CompletableFuture<PathLookup>> ANSWERS =
      new ConcurrentHashMap<>();

  private record PathLookup(List<String> path, @Nullable IOException failure, long nanos) {
    boolean hasExpired() {
      return failure instanceof ShortageException
          || (failure != null && System.nanoTime() - nanos > RETRY_AFTER.toNanos());
    }
  }

  private final Map<String, String> variables;
  private final String shell;
  private final ProcessTrees trees;
  private final Duration timeLimit;

  LoginShellQuery(Map<String, String> environment, ProcessTrees trees, Duration timeLimit) {
    this.trees = trees;
    this.timeLimit = timeLimit;
    String named = environment.getOrDefault("SHELL", "");
    shell = named.startsWith("/") ? named : shellOfAccount();
    variables = new HashMap<>(environment);
    variables.keySet().retainAll(KEPT);
    variables.putAll(Map.of("SHELL", shell, "PATH", CommandLookup.USUAL_PATH, "TERM", "dumb"));
  }

  List<String> answer() throws IOException {
    ANSWERS.values().removeIf(known -> known.isDone() && known.join().hasExpired());
    if (ANSWERS.size() >= MAX_ANSWERS) {
      ANSWERS.values().removeIf(CompletableFuture::isDone);
    }
    CompletableFuture<PathLookup> own = new CompletableFuture<>();
    CompletableFuture<PathLookup> earlier = ANSWERS.putIfAbsent(variables, own);
    if (earlier == null) {
      IOException failure = new IOException("it could not be started");
      try {
        own.complete(new PathLookup(ask(), null, 0));
      } catch (IOException e) {
        failure = e;
      } finally {
        own.complete(new PathLookup(List.of(), failure, System.nanoTime()));
      }
    }
    PathLookup answer = (earlier == null ? own : earlier).join();
    if (answer.failure() != null) {
      throw answer.failure();
    }
    return answer.path();
  }

  private List<String> ask() throws IOException {
    // nvm and others extend the PATH only in an interactive shell. csh takes -l only by itself.
    List<String> command =
        shell.endsWith("csh")
            ? List.of(shell, "-i", "-c", PRINT_PATH)
            : List.of(shell, "-i", "-l", "-c", PRINT_PATH);
    File home = new File(variables.getOrDefault("HOME", "/"));
    // An agent or a tmux server that the profile starts is the user's, so it stays out of the tree.
    ProcessTree tree =
        trees.start(
            ChildEnvironment.of(command, variables)
                .directory(home.isDirectory() ? home : new File("/"))
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.DISCARD),
            true);
    Process process = tree.root();
    try (InputStream output = process.getInputStream()) {
      String path = awaitPath(process, output);
      process.waitFor(200, MILLISECONDS);
      return Stream.of(path.split(":", -1)).filter(folder -> folder.startsWith("/")).toList();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("mcpvisor is shutting down");
    } finally {
      if (process.isAlive()) {
        ProcessStarter.killWithDescendants(process.toHandle());
      }
      tree.release();
    }
  }

  /** Polls, because a read would block for as long as any child of the profile holds the pipe. */
  private String awaitPath(Process process, InputStream output)
      throws IOException, InterruptedException {
    long end = System.nanoTime() + timeLimit.toNanos();
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    while (System.nanoTime() - end < 0) {
      boolean hasExited = !process.isAlive();
      byte[] bytes = output.readNBytes(output.available());
      for (byte next : bytes) {
        if (next == '\n') {
          String text = line.toString(UTF_8);
          if (text.startsWith(LABEL) && line.size() < MAX_LINE) {
            return text.substring(LABEL.length());
          }
          line.reset();
        } else if (line.size() < MAX_LINE) {
          line.write(next);
        }
      }
      if (bytes.length == 0 && hasExited) {
        throw new IOException(shell + " exited with code " + process.exitValue());
      } else if (bytes.length == 0) {
        process.waitFor(10, MILLISECONDS);
      }
    }
    throw new IOException(shell + " took more than " + Units.duration(timeLimit) + " to start");
  }

  private static String shellOfAccount() {
    String usual = Platform.CURRENT == Platform.MAC ? "/bin/zsh" : "/bin/sh";
    String account = System.getProperty("user.name") + ":";
    try (Stream<String> lines = Files.lines(Path.of("/etc/passwd"), ISO_8859_1)) {
      return lines
          .filter(line -> line.startsWith(account))
          .map(line -> line.substring(line.lastIndexOf(':') + 1))
          .filter(program -> program.startsWith("/"))
          .findFirst()
          .orElse(usual);
    } catch (IOException e) {
      return usual;
    }
  }
}
