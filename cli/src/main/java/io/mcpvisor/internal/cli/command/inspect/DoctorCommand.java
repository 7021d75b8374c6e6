package io.mcpvisor.internal.cli.command.inspect;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.command.gateway.Upgrade;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.doctor.Diagnosis;
import io.mcpvisor.internal.cli.doctor.Finding;
import io.mcpvisor.internal.cli.doctor.RuleCheck;
import io.mcpvisor.internal.cli.doctor.SecretCheck;
import io.mcpvisor.internal.cli.doctor.StartupCheck;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.options.FilterOptions;
import io.mcpvisor.internal.cli.options.ListenOptions;
import io.mcpvisor.internal.cli.output.Columns;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Style;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.FlagSettingsReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Ports;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "doctor",
    description =
        "Tries each server once, and explains what it finds. It needs no gateway, and does not affect a running one.")
public final class DoctorCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(paramLabel = "SERVER", arity = "0..1", description = "Check only this server.")
  private @Nullable String name;

  @Mixin private ConfigOption file = new ConfigOption();
  @Mixin private FilterOptions filter = new FilterOptions();

  @Option(
      names = {"-P", "--port"},
      paramLabel = "PORT",
      description = "The port that the gateway will use. Default: 3050.")
  private @Nullable Integer port;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description =
          "How long each server may take to start, unless its startTimeout is lower. Default: 60s.")
  private String timeout = "60s";

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  public DoctorCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    Upgrade.offer(terminal);
    Config config = filter.apply(file.read(terminal));
    List<ServerDefinition> servers =
        name == null ? config.servers() : List.of(ConfigOption.serverOf(config, name));
    Duration limit = FlagSettingsReader.timeout(timeout);
    Json running;
    Diagnosis gateway;
    List<Diagnosis> found;
    try (Spinner waiting = terminal.spin("Trying the servers")) {
      running = runningGateway();
      gateway = diagnoseGateway(config, running);
      List<Diagnosis> tried =
          StartupCheck.ofAll(
              servers,
              statesIn(running, config),
              limit,
              terminal.home(),
              config.sources(),
              terminal.environment());
      found =
          IntStream.range(0, servers.size())
              .mapToObj(
                  i ->
                      SecretCheck.withInherited(
                          tried.get(i), servers.get(i), terminal.environment()))
              .map(each -> RuleCheck.withToolNames(each, config.rules()))
              .toList();
    }
    Diagnosis secrets = SecretCheck.ofStore(terminal.secrets());
    if (json) {
      terminal.print(
          Json.object("config", config.file().toString())
              .with("gateway", gateway.toJson())
              .with("secrets", secrets.toJson())
              .with("servers", found.stream().map(Diagnosis::toJson).toList()));
    } else {
      terminal.say(config.file() + " (" + config.dialect() + ")");
      print(Stream.concat(Stream.of(gateway, secrets), found.stream()).toList());
    }
    return gateway.isFault() || secrets.isFault() || found.stream().anyMatch(Diagnosis::isFault)
        ? ExitException.FAULT
        : ExitException.FINE;
  }

  /**
   * Returns the status: missing if no gateway runs, and JSON null if the gateway does not answer.
   */
  private Json runningGateway() {
    try {
      return requireNonNullElse(new ControlClient(terminal.home()).statusIfRunning(), Json.MISSING);
    } catch (ExitException frozen) {
      return Json.NULL;
    }
  }

  private Diagnosis diagnoseGateway(Config config, Json running) {
    List<Finding> findings = new ArrayList<>();
    config.warnings().forEach(warning -> findings.add(Finding.warning("config", warning)));
    findings.addAll(
        RuleCheck.ofServerNames(
            config.rules(), config.servers().stream().map(ServerDefinition::name).toList()));
    String summary = "runs at " + running.get("gateway").get("url").text();
    if (running.isMissing()) {
      int wanted = requireNonNullElse(port, ListenOptions.portOf(config));
      summary = "is not running";
      try (ServerSocketChannel socket = ServerSocketChannel.open()) {
        InetSocketAddress address = new InetSocketAddress(ListenOptions.hostOf(config), wanted);
        Ports.requireUnserved(address);
        socket.bind(address);
        summary += ", and port " + wanted + " is free";
      } catch (IOException | IllegalArgumentException e) {
        findings.add(
            Finding.fault(
                "port-in-use",
                "Port "
                    + wanted
                    + " is in use, or cannot be opened ("
                    + e.getMessage()
                    + "). Stop the program that has it, or give the gateway another with --port."));
      }
    } else if (!running.isPresent()) {
      summary = "does not answer";
      findings.add(
          Finding.fault(
              "frozen",
              "The gateway is running, but does not answer. To end it, run: mcpvisor stop"));
    }
    return new Diagnosis("(gateway)", summary, findings, null);
  }

  /** Returns each server's state in the gateway, if the gateway serves this config. */
  private static Map<String, ServerState> statesIn(Json running, Config config) {
    return running
            .get("gateway")
            .get("config")
            .text()
            .equals(config.file().toAbsolutePath().normalize().toString())
        ? ServerRow.all(running).stream()
            .filter(row -> !row.isAttached())
            .collect(Collectors.toMap(ServerRow::name, ServerRow::state))
        : Map.of();
  }

  private void print(List<Diagnosis> all) {
    Style style = terminal.style();
    List<String> lines =
        Columns.align(
            all.stream()
                .map(each -> List.of(each.verdict(), each.name(), each.summary()))
                .toList());
    terminal.say("");
    for (int i = 0; i < all.size(); i++) {
      Diagnosis each = all.get(i);
      terminal
          .out()
          .println(
              each.isFault()
                  ? style.bad(lines.get(i))
                  : each.findings().isEmpty()
                      ? style.good(lines.get(i))
                      : style.warning(lines.get(i)));
      each.findings().forEach(finding -> terminal.say("    " + finding.text()));
      each.stderrTail()
          .forEach(line -> terminal.out().println(style.faint("    | " + Text.printable(line))));
    }
  }
}
