package io.mcpvisor.internal.cli.command.clients;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.cli.control.LauncherCommand;
import io.mcpvisor.internal.cli.control.Urls;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.options.FilterOptions;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.setup.ClientSetup;
import io.mcpvisor.internal.config.setup.ServerSplit;
import io.mcpvisor.internal.config.setup.SetupReceipt;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "setup",
    description =
        "Points a client at the gateway. A server is removed from the client's config only if it will work in the gateway, and be allowed, exactly as before.")
public final class SetupCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "CLIENT",
      completionCandidates = ClientNames.class,
      description = "One of: ${COMPLETION-CANDIDATES}.")
  private String name = "";

  @Option(
      names = "--proxy",
      description =
          "Go through mcpvisor proxy, which starts the gateway and reconnects when it restarts.")
  private boolean proxy;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "Use the gateway at this URL instead of the local one.")
  private @Nullable String url;

  @Option(
      names = "--file",
      paramLabel = "FILE",
      description = "The client's config, if it is not in its usual place.")
  private @Nullable Path clientFile;

  @Mixin private FilterOptions filter = new FilterOptions();
  @Mixin private ConfigOption file = new ConfigOption();

  @Option(names = "--dry-run", description = "Show what would change, and write nothing.")
  private boolean dryRun;

  @Option(names = "--undo", description = "Restore the backup. Later edits are kept.")
  private boolean undo;

  public SetupCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException {
    KnownClient client = ClientNames.parse(name);
    Path target =
        requireNonNullElse(clientFile, client.file(terminal.environment()))
            .toAbsolutePath()
            .normalize();
    ConfigOption.Edit edit = undo ? () -> undo(client, target) : () -> point(client, target);
    ConfigOption.editing(terminal, dryRun, edit);
    return ExitException.FINE;
  }

  private void undo(KnownClient client, Path target) throws ConfigException, IOException {
    ClientSetup setup = setupOf(client, target);
    boolean exact = setup.undo(dryRun);
    if (!dryRun) {
      Files.delete(terminal.home().receipt(target).path());
    }
    terminal.say(
        (dryRun ? "Would restore " : "Restored ")
            + target
            + (exact
                ? "."
                : ", with the edits that were made to it since. The backup stays at "
                    + setup.backup()
                    + "."));
  }

  private ClientSetup setupOf(KnownClient client, Path target) throws IOException {
    return new ClientSetup(
        client,
        target,
        SetupReceipt.fromJson(terminal.home().receipt(target).read()),
        terminal.environment(),
        terminal.secrets());
  }

  private void point(KnownClient client, Path target) throws ConfigException, IOException {
    boolean isOwn = url == null || isOfRunningGateway(url);
    Config config =
        isOwn && (file.isGiven() || Files.exists(file.path(terminal))) ? file.read(terminal) : null;
    if (config != null && isSameFile(config.file(), target)) {
      throw new ExitException(
          ExitException.USAGE,
          "The gateway serves "
              + target
              + " itself, so that file must keep its servers. Copy them with mcpvisor import, and serve that copy.");
    }
    boolean byProxy = proxy || !client.takesUrls();
    ClientSetup setup = setupOf(client, target);
    TagFilter selection = config == null || filter.given().isEmpty() ? null : filter.in(config);
    ServerSplit split =
        setup.split(new SetupTarget(terminal, config, selection, byProxy && url == null));
    Map<String, String> selector =
        split.filter().map(text -> Map.of("filter", text)).orElseGet(filter::given);
    OptionalInt nameLimit =
        url != null && url.contains(NameLimit.PARAMETER + "=")
            ? OptionalInt.empty()
            : setup.maxNameLength();
    ClientSetup.Plan plan =
        setup.plan(
            byProxy
                ? client.passingOn(fromTheShell(config), proxyEntry(config, selector, nameLimit))
                : urlEntry(config, selector, nameLimit),
            split);
    if (!dryRun) {
      apply(setup, plan, target);
    }
    terminal.say((dryRun ? "Would add to " : "Added to ") + target + ":");
    plan.entry()
        .lines()
        .forEach(
            line -> terminal.say("  " + (token().isEmpty() ? line : line.replace(token(), "***"))));
    new SetupReport(terminal, client, dryRun).print(split, plan.doubled(), isOwn);
    if (!dryRun) {
      terminal.say(
          "The backup is "
              + setup.backup()
              + ". To restore it, run: mcpvisor setup "
              + client.id()
              + " --undo"
              + (clientFile == null ? "" : " --file " + Text.argument(target.toString())));
      terminal.say("Restart " + client.title() + " for the change to take effect.");
    }
    advise(config, byProxy);
  }

  private boolean isOfRunningGateway(String address) {
    GatewayInfoFile running = terminal.runningGateway();
    return running != null
        && checked(address)
            .replace("//localhost:", "//127.0.0.1:")
            .equals(running.publicUrl() + "/mcp");
  }

  /** Writes the receipt before the client's file, so that a changed file always has a receipt. */
  private void apply(ClientSetup setup, ClientSetup.Plan plan, Path target)
      throws ConfigException, IOException {
    StoredFile receipt = terminal.home().receipt(target);
    Json earlier = receipt.read();
    receipt.write(
        plan.receipt()
            .toJson()
            .with("client", ClientNames.parse(name).id())
            .with("file", target.toString()));
    try {
      setup.apply(plan);
    } catch (ConfigException e) {
      if (earlier.isMissing()) {
        Files.delete(receipt.path());
      } else {
        receipt.write(earlier.without("format"));
      }
      throw e;
    }
  }

  /** Lists the variables of the config that only this shell has. */
  private List<String> fromTheShell(@Nullable Config config) {
    return config == null || url != null
        ? List.of()
        : LauncherCommand.lacking(terminal, config, LauncherCommand.locationVariables(terminal))
            .keySet()
            .stream()
            .sorted()
            .toList();
  }

  /** Says what is still missing for the client to work. */
  private void advise(@Nullable Config config, boolean byProxy) {
    List<String> lacking = fromTheShell(config);
    if (config != null && !lacking.isEmpty()) {
      terminal.remark(
          "A gateway that a client or the system starts may lack these variables of your shell: "
              + String.join(", ", lacking)
              + ". Put them in "
              + DotEnv.beside(config.file())
              + ".");
    }
    if (config == null && url == null) {
      terminal.remark(
          "The gateway has no servers yet. To take those of your clients, run: mcpvisor import");
    } else if (!byProxy && url == null && terminal.runningGateway() == null) {
      terminal.remark(
          "No gateway is running. Start one with: mcpvisor serve --background"
              + words(file.asArguments(terminal)));
    }
    GatewayInfoFile running = terminal.runningGateway();
    boolean needsToken =
        (config != null && config.gateway().get(Setting.REQUIRE_AUTH))
            || (running != null && running.arguments().contains("--require-auth"));
    if (needsToken && !byProxy && url == null && token().isEmpty()) {
      terminal.remark(
          "The gateway will refuse this client. Run this command again with a token in "
              + Terminal.TOKEN
              + ", or with --proxy.");
    }
  }

  private Json urlEntry(
      @Nullable Config config, Map<String, String> selector, OptionalInt nameLimit) {
    String base =
        url != null
            ? checked(url)
            : terminal.gatewayUrl(config == null ? null : config.listen().get("port")) + "/mcp";
    Map<String, String> query = new HashMap<>(selector);
    nameLimit.ifPresent(limit -> query.put(NameLimit.PARAMETER, Integer.toString(limit)));
    return Json.object("url", Urls.withQuery(base, query))
        .with("headers", terminal.authorization().isEmpty() ? null : terminal.authorization());
  }

  /**
   * Builds the entry for {@code proxy}. It carries the variables needed to start a gateway, since a
   * desktop client passes on very few.
   */
  private Json proxyEntry(
      @Nullable Config config, Map<String, String> selector, OptionalInt nameLimit) {
    List<String> arguments = new ArrayList<>(List.of("proxy"));
    GatewayInfoFile running = terminal.runningGateway();
    if (url != null) {
      Collections.addAll(arguments, "--url", checked(url));
    } else if (config != null
        && !config.file().equals(ConfigLocator.defaultFile(terminal.environment()))) {
      Collections.addAll(
          arguments, "--config", config.file().toAbsolutePath().normalize().toString());
    }
    if (url == null
        && running != null
        && URI.create(running.publicUrl()).getPort() != Terminal.DEFAULT_PORT) {
      arguments.add("--port=" + URI.create(running.publicUrl()).getPort());
    }
    selector.forEach((flag, value) -> arguments.add("--" + flag + "=" + value));
    nameLimit.ifPresent(limit -> arguments.add("--max-name-length=" + limit));
    List<String> command = LauncherCommand.command(arguments);
    return Json.object("command", command.get(0))
        .with("args", command.subList(1, command.size()))
        .with(
            "env",
            Json.of(LauncherCommand.locationVariables(terminal))
                .with(Terminal.TOKEN, token().isEmpty() ? null : token()));
  }

  private String token() {
    return terminal.environment().getOrDefault(Terminal.TOKEN, "").strip();
  }

  private static String words(List<String> arguments) {
    return arguments.stream().map(word -> " " + Text.argument(word)).collect(joining());
  }

  private static String checked(String address) {
    try {
      URI parsed = Endpoint.Remote.parseUrl(address);
      return parsed.getRawPath().length() <= 1 && parsed.getRawQuery() == null
          ? parsed.resolve("/mcp").toString()
          : parsed.toString();
    } catch (IllegalArgumentException e) {
      throw new ExitException(ExitException.USAGE, "--url is wrong. " + e.getMessage());
    }
  }

  private static boolean isSameFile(Path one, Path other) {
    try {
      return Files.isSameFile(one, other);
    } catch (IOException oneIsMissing) {
      return false;
    }
  }
}
