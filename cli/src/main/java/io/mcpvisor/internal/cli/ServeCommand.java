package io.mcpvisor.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.config.ConfigException;
import io.mcpvisor.internal.config.ConfigReader;
import io.mcpvisor.internal.gateway.ConfigWatch;
import io.mcpvisor.internal.gateway.Gateway;
import io.mcpvisor.internal.gateway.StartException;
import io.mcpvisor.internal.text.Text;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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

  ServeCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, ConfigException {
    Config config = filter.apply(file.read(terminal));
    ConfigWatch.Source source =
        () -> filter.apply(ConfigReader.read(config.file(), terminal.environment()));
    InetSocketAddress address =
        address(
            requireNonNullElse(host, config.listen().getOrDefault("host", "127.0.0.1")),
            requireNonNullElse(
                port,
                Integer.valueOf(config.listen().getOrDefault("port", "" + Terminal.DEFAULT_PORT))));
    // The hook is in place before any server starts, and waits for the start to end.
    CompletableFuture<Gateway> started = new CompletableFuture<>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(started), "mcpvisor shutdown"));
    try {
      started.complete(
          Gateway.start(
              config, source, terminal.home(), address, terminal.environment(), terminal.err()));
    } catch (StartException e) {
      throw new Exit(Exit.FAULT, e.getMessage());
    } finally {
      started.cancel(false);
    }
    returnMemoryForEver();
    return Exit.FINE;
  }

  /** The serial collector shrinks the heap only in a full collection, which no idle gateway has. */
  private static void returnMemoryForEver() throws InterruptedException {
    Runtime runtime = Runtime.getRuntime();
    long settled = runtime.totalMemory();
    while (!Thread.interrupted()) {
      Thread.sleep(15_000);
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
