package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.config.ConfigException;
import io.mcpvisor.internal.config.ConfigReader;
import io.mcpvisor.internal.gateway.ConfigWatch;
import io.mcpvisor.internal.gateway.Gateway;
import io.mcpvisor.internal.gateway.StartException;
import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.text.Text;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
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
  private final Terminal terminal;

  @Mixin private ConfigOption file = new ConfigOption();
  @Mixin private FilterOptions filter = new FilterOptions();

  @Option(
      names = {"-P", "--port"},
      paramLabel = "PORT",
      description = "Default: 3050. With 0 the system picks one.")
  private @Nullable Integer port;

  @Option(
      names = {"-H", "--host"},
      paramLabel = "ADDRESS",
      description = "A loopback address. Default: 127.0.0.1.")
  private @Nullable String host;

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
              + address.url()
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
    Config config = filter.apply(file.readToServe(terminal));
    PrintStream console =
        quiet ? new PrintStream(OutputStream.nullOutputStream(), false, UTF_8) : terminal.err();
    ConfigWatch.Source source =
        () -> filter.apply(ConfigReader.read(config.file(), terminal.environment()));
    InetSocketAddress address =
        address(requireNonNullElse(host, hostOf(config)), requireNonNullElse(port, portOf(config)));
    // The hook is in place before any server starts, and waits for the start to end.
    CompletableFuture<Gateway> started = new CompletableFuture<>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(started), "mcpvisor shutdown"));
    try {
      started.complete(
          Gateway.start(config, source, terminal.home(), address, terminal.environment(), console));
    } catch (StartException e) {
      throw new Exit(Exit.FAULT, e.getMessage());
    } finally {
      started.cancel(false);
    }
    returnMemoryUntil(started.join().stopRequested());
  }

  static String hostOf(Config config) {
    return config.listen().getOrDefault("host", "127.0.0.1");
  }

  static int portOf(Config config) {
    return Integer.parseInt(config.listen().getOrDefault("port", "" + Terminal.DEFAULT_PORT));
  }

  /** The serial collector shrinks the heap only in a full collection, which no idle gateway has. */
  private static void returnMemoryUntil(CompletableFuture<?> stop) throws InterruptedException {
    Runtime runtime = Runtime.getRuntime();
    long settled = runtime.totalMemory();
    CountDownLatch stopped = new CountDownLatch(1);
    stop.thenRun(stopped::countDown);
    while (!stopped.await(15, SECONDS)) {
      if (runtime.totalMemory() > settled + settled / 2) {
        System.gc();
      }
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

  private static InetSocketAddress address(String host, int port) {
    if (port < 0 || port > 65_535) {
      throw new Exit(Exit.USAGE, "--port must be from 0 to 65535, not " + port + ".");
    }
    InetSocketAddress address = new InetSocketAddress(host, port);
    if (address.isUnresolved() || !address.getAddress().isLoopbackAddress()) {
      throw new Exit(
          Exit.USAGE,
          "Refusing to listen on "
              + Text.quoted(host)
              + ": it is not a loopback address, and with no authentication anyone who reaches it could run your tools. Use --host 127.0.0.1.");
    }
    return address;
  }
}
