package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.config.ConfigException;
import io.mcpvisor.internal.config.ConfigReader;
import io.mcpvisor.internal.gateway.Gateway;
import io.mcpvisor.internal.gateway.Launch;
import io.mcpvisor.internal.gateway.StartException;
import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.system.Platform;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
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
final class ServeCommand implements Callable<Integer> {
  private static final long SHORTEST_PAUSE_SECONDS = 15;
  private static final long LONGEST_PAUSE_SECONDS = 600;

  private final Terminal terminal;

  @Mixin private ConfigOption file = new ConfigOption();
  @Mixin private FilterOptions filter = new FilterOptions();

  @Mixin private ListenOptions listen = new ListenOptions();

  @Option(
      names = {"-d", "--background"},
      description = "Return once it serves, and leave it running. mcpvisor stop ends it.")
  private boolean background;

  @Option(names = "--quiet", description = "Write to the log alone, but for a failure to start.")
  private boolean quiet;

  @Spec private @Nullable CommandSpec spec;

  ServeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, ConfigException {
    if (background) {
      List<String> words =
          new ArrayList<>(
              requireNonNull(spec).root().commandLine().getParseResult().originalArgs());
      words.removeIf(word -> word.matches("(-d|--background|--quiet)(=.*)?"));
      words.add("--quiet");
      Address address = Background.start(terminal, words);
      terminal.say(
          "Serving at "
              + address.publicUrl()
              + "/mcp (pid "
              + address.pid()
              + "); the log is "
              + terminal.home().log());
      return Exit.FINE;
    }
    try {
      serveUntilStopped();
      return Exit.FINE;
    } catch (Exit | ConfigException e) {
      if (quiet) {
        Log.noteFailedStart(terminal.home(), String.valueOf(e.getMessage()));
      }
      throw e;
    }
  }

  private void serveUntilStopped() throws InterruptedException, ConfigException {
    Config config = listen.apply(filter.apply(file.readToServe(terminal)));
    Map<String, String> inherited = Platform.variables(terminal.environment());
    inherited.remove(Terminal.TOKEN);
    Launch launch =
        new Launch(
            config,
            () ->
                listen.apply(
                    filter.apply(ConfigReader.read(config.file(), terminal.environment()))),
            terminal.home(),
            listen.address(config),
            arguments(config, filter, listen),
            inherited,
            quiet
                ? new PrintStream(OutputStream.nullOutputStream(), false, UTF_8)
                : terminal.err());
    // The hook is in place before any server starts, and waits for the start to end.
    CompletableFuture<Gateway> started = new CompletableFuture<>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(started), "mcpvisor shutdown"));
    try {
      started.complete(Gateway.start(launch));
    } catch (StartException e) {
      throw new Exit(e.isWrongUsage() ? Exit.USAGE : Exit.FAULT, e.getMessage());
    } finally {
      started.cancel(false);
    }
    returnMemoryUntil(started.join().stopRequested());
  }

  /** Those that start the same gateway from any folder, but for its port. */
  static List<String> arguments(Config config, FilterOptions filter, ListenOptions listen) {
    return Stream.of(
            List.of("--config", config.file().toAbsolutePath().normalize().toString()),
            filter.asArguments(),
            listen.asArguments())
        .flatMap(List::stream)
        .toList();
  }

  /**
   * The serial collector shrinks the heap only in a full collection, which no idle gateway has. A
   * heap that stays large is in use, and is tried ever more rarely.
   */
  private static void returnMemoryUntil(CompletableFuture<?> stop) throws InterruptedException {
    Runtime runtime = Runtime.getRuntime();
    long large = runtime.totalMemory() * 3 / 2;
    CountDownLatch stopped = new CountDownLatch(1);
    stop.thenRun(stopped::countDown);
    long pause = SHORTEST_PAUSE_SECONDS;
    while (!stopped.await(pause, SECONDS)) {
      long before = runtime.totalMemory();
      if (before > large) {
        System.gc();
      }
      boolean wasInVain = before > large && runtime.totalMemory() > before * 9 / 10;
      pause = wasInVain ? Math.min(2 * pause, LONGEST_PAUSE_SECONDS) : SHORTEST_PAUSE_SECONDS;
    }
  }

  private static void stop(CompletableFuture<Gateway> started) {
    Gateway gateway = started.exceptionally(failed -> null).join();
    if (gateway != null) {
      gateway.close();
      // A stop that was asked for is a success, which the JVM would report as 128 plus the signal.
      Runtime.getRuntime().halt(Exit.FINE);
    }
  }
}
