package io.mcpvisor.internal.cli.command.gateway;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.bridge.GatewayBridge;
import io.mcpvisor.internal.cli.command.attach.WrapCommand;
import io.mcpvisor.internal.cli.control.ExistingGateway;
import io.mcpvisor.internal.cli.control.ExternalCommands;
import io.mcpvisor.internal.cli.control.LauncherCommand;
import io.mcpvisor.internal.cli.control.Urls;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.options.FilterOptions;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.process.ChildEnvironment;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.RestartMarker;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "proxy",
    description =
        "Lets a client that speaks only stdio use the gateway, and starts one if none runs.")
public final class ProxyCommand implements Callable<Integer> {
  /** How long to wait for a gateway that another proxy is starting at the same moment. */
  private static final Duration OTHER_START_TIMEOUT = Duration.ofSeconds(15);

  private final Terminal terminal;

  @Option(
      names = {"-u", "--url"},
      paramLabel = "URL",
      description =
          "Use the gateway at this URL, and never start one. Put its token in MCPVISOR_TOKEN.")
  private @Nullable String url;

  @Mixin private FilterOptions filter = new FilterOptions();
  @Mixin private ConfigOption file = new ConfigOption();

  @Option(
      names = {"-P", "--port"},
      paramLabel = "PORT",
      description = "The port for a gateway that this command starts.")
  private @Nullable Integer port;

  @Option(
      names = "--max-name-length",
      paramLabel = "N",
      description =
          "Shorten longer names of tools and prompts, so that they fit behind the client's own prefix.")
  private @Nullable String maxNameLength;

  @Option(
      names = "--search",
      description = "List a few tools that search for the others and call them, in place of all.")
  private boolean search;

  /**
   * Identifies the client even if its protocol revision has no sessions, so it gets its own
   * processes.
   */
  private final String session = UUID.randomUUID().toString();

  public ProxyCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    filter.given();
    try {
      Optional.ofNullable(maxNameLength).ifPresent(NameLimit::parse);
    } catch (IllegalArgumentException e) {
      throw new ExitException(ExitException.USAGE, "--max-name-length " + e.getMessage());
    }
    OwnGateway own = url == null ? new OwnGateway() : null;
    Endpoint.Remote gateway =
        own == null ? at(requireNonNull(url), terminal.authorization()) : own.findOrStart();
    return WrapCommand.serve(
        terminal,
        new GatewayBridge(gateway, own, terminal.environment(), terminal.out(), terminal.err())
            .stdio());
  }

  private Endpoint.Remote at(String address, Map<String, String> headers) {
    try {
      URI given = Endpoint.Remote.parseUrl(address);
      String query = requireNonNullElse(given.getRawQuery(), "");
      String path = given.getRawPath().length() <= 1 ? "/mcp" : given.getRawPath();
      Map<String, String> parameters = new HashMap<>(filter.given());
      if (maxNameLength != null) {
        parameters.put(NameLimit.PARAMETER, maxNameLength);
      }
      if (search) {
        parameters.put("mode", "search");
      }
      Path folder = Path.of("").toAbsolutePath();
      // Desktop programs start in the root folder, which is not a project.
      if (folder.getParent() != null && !query.matches("(?s)(.*&)?workspace=.*")) {
        parameters.put("workspace", folder.toString());
      }
      Map<String, String> all = new HashMap<>(headers);
      all.put("Mcpvisor-Session", session);
      String base =
          given.getScheme()
              + "://"
              + given.getRawAuthority()
              + path
              + (query.isEmpty() ? "" : "?" + query);
      return new Endpoint.Remote(
          URI.create(Urls.withQuery(base, parameters)), all, path.matches("/sse(/.*)?"), null);
    } catch (IllegalArgumentException e) {
      throw new ExitException(ExitException.USAGE, "--url is wrong. " + e.getMessage());
    }
  }

  private final class OwnGateway implements GatewayBridge.Local {
    /** The gateway that was last seen, so that a restart uses the same arguments and folder. */
    private volatile @Nullable GatewayInfoFile last;

    private final ExistingGateway existing =
        new ExistingGateway(terminal.home(), text -> terminal.remark("[mcpvisor] " + text));

    Endpoint.Remote findOrStart() {
      try {
        if (find() != null && existing.killIfDeaf()) {
          existing.awaitNext(GatewayBridge.RESTART_GRACE);
        }
        if (find() == null) {
          start();
        }
        GatewayInfoFile running = requireNonNull(last);
        if (file.isGiven() && !file.asArguments(terminal).contains(running.config())) {
          terminal.remark(
              "Warning: the gateway that runs already serves "
                  + running.config()
                  + ", and not the file that --config names.");
        }
        return endpointOf(running);
      } catch (IOException e) {
        throw new ExitException(
            ExitException.NO_GATEWAY,
            "No gateway is running, and none could be started. " + Text.reason(e));
      }
    }

    @Override
    public Endpoint.@Nullable Remote find() {
      GatewayInfoFile running = terminal.runningGateway();
      last = running == null ? last : running;
      return running == null ? null : endpointOf(running);
    }

    @Override
    public boolean isRestarting() {
      return new RestartMarker(terminal.home()).isSet();
    }

    @Override
    public void killIfDeaf() {
      if (find() != null) {
        existing.killIfDeaf();
      }
    }

    @Override
    public void start() throws IOException {
      existing.awaitRestart();
      if (find() != null) {
        return;
      }
      Process starter =
          ProcessTrees.startDetached(
              ChildEnvironment.of(LauncherCommand.command(serveArguments()), gatewayEnvironment())
                  .directory(workingFolder().toFile())
                  .redirectErrorStream(true));
      starter.getOutputStream().close();
      String output = ExternalCommands.outputOf(starter);
      long end = System.nanoTime() + OTHER_START_TIMEOUT.toNanos();
      while (find() == null) {
        if (!terminal.home().isTaken() || System.nanoTime() > end) {
          throw new IOException(output);
        }
        DaemonThreads.pause(20);
      }
    }

    /**
     * Drops empty variables that {@code .env} sets, since some clients pass unset variables as
     * empty.
     */
    private Map<String, String> gatewayEnvironment() {
      GatewayInfoFile before = last;
      Set<String> saved =
          DotEnv.namesBeside(before == null ? file.path(terminal) : Path.of(before.config()));
      Map<String, String> variables = new HashMap<>(terminal.environment());
      saved.forEach(name -> variables.remove(name, ""));
      return variables;
    }

    /**
     * Returns the gateway's working folder. It is not the proxy's folder, because the gateway
     * serves every project, and desktop clients start the proxy in the root folder.
     */
    private Path workingFolder() throws IOException {
      GatewayInfoFile before = last;
      Path folder =
          before != null
              ? Path.of(before.folder())
              : file.isGiven() ? file.path(terminal).toAbsolutePath().getParent() : null;
      return folder != null && Files.isDirectory(folder) ? folder : terminal.home().workFolder();
    }

    private List<String> serveArguments() {
      GatewayInfoFile before = last;
      List<String> words =
          new ArrayList<>(List.of("serve", "--background", ServeCommand.STARTED_BY_CLIENT));
      words.addAll(before == null ? file.asArguments(terminal) : before.arguments());
      if (before == null && port != null) {
        words.add("--port=" + port);
      }
      return words;
    }

    private Endpoint.Remote endpointOf(GatewayInfoFile gateway) {
      Map<String, String> own = terminal.authorization();
      return at(
          gateway.url(),
          own.isEmpty() ? Map.of("Authorization", "Bearer " + gateway.token()) : own);
    }
  }
}
