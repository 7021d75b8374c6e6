package io.mcpvisor.internal.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.config.ClientSetup;
import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.config.ConfigException;
import io.mcpvisor.internal.config.Discovery;
import io.mcpvisor.internal.config.DotEnv;
import io.mcpvisor.internal.config.KnownClient;
import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "setup",
    description =
        "Points a client at the gateway. Servers that the gateway runs too leave the client's config.")
final class SetupCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "CLIENT",
      completionCandidates = Clients.class,
      description = "One of: ${COMPLETION-CANDIDATES}.")
  private String name = "";

  @Option(
      names = "--proxy",
      description =
          "Go through mcpvisor proxy, which starts the gateway and rides out its restarts.")
  private boolean proxy;

  @Option(names = "--url", paramLabel = "URL", description = "Another gateway than this home's.")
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

  static final class Clients implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return KnownClient.ids().iterator();
    }
  }

  SetupCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException {
    KnownClient client =
        KnownClient.named(name)
            .orElseThrow(
                () ->
                    new Exit(
                        Exit.USAGE,
                        "There is no client "
                            + Text.quoted(name)
                            + "."
                            + Spelling.hint(name, KnownClient.ids())
                            + " Name one of: "
                            + String.join(", ", KnownClient.ids())
                            + "."));
    Path target =
        requireNonNullElse(clientFile, client.file(terminal.environment()))
            .toAbsolutePath()
            .normalize();
    ConfigOption.Edit edit = undo ? () -> undo(client, target) : () -> point(client, target);
    ConfigOption.editing(terminal, dryRun, edit);
    return Exit.FINE;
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
        ClientSetup.Receipt.fromJson(terminal.home().receipt(target).read()),
        terminal.environment());
  }

  /** A running gateway may have been told to leave some out. */
  private List<ServerDefinition> served(@Nullable Config config) {
    Json status = config == null ? null : new ControlClient(terminal.home()).statusIfRunning();
    Predicate<ServerDefinition> runs =
        server ->
            status == null
                || ServerRow.all(status).stream().anyMatch(row -> row.name().equals(server.name()));
    return config == null ? List.of() : config.servers().stream().filter(runs).toList();
  }

  private void point(KnownClient client, Path target) throws ConfigException, IOException {
    Config config =
        url == null && (file.isGiven() || Files.exists(file.path(terminal)))
            ? filter.apply(file.read(terminal))
            : null;
    if (config != null && isSameFile(config.file(), target)) {
      throw new Exit(
          Exit.USAGE,
          "The gateway serves "
              + target
              + " itself, so that file must keep its servers. Copy them with mcpvisor import, and serve that copy.");
    }
    boolean byProxy = proxy || !client.takesUrls();
    ClientSetup setup = setupOf(client, target);
    ClientSetup.Plan plan =
        setup.plan(byProxy ? proxyEntry(config) : urlEntry(config), served(config));
    if (!dryRun) {
      terminal.home().receipt(target).write(setup.receiptFor(plan).toJson());
      setup.apply(plan);
    }
    terminal.say((dryRun ? "Would add to " : "Added to ") + target + ":");
    plan.entry()
        .lines()
        .forEach(
            line -> terminal.say("  " + (token().isEmpty() ? line : line.replace(token(), "***"))));
    list(
        dryRun
            ? "Would take out, since the gateway runs them: "
            : "Took out, since the gateway runs them: ",
        plan.moved(),
        "");
    list("The gateway runs these too, so take them out by hand: ", plan.doubled(), "");
    list(
        client.title() + " still runs these by itself: ",
        plan.kept(),
        url == null
            ? " To move those that have no relative path, run mcpvisor import, and then this command again."
            : "");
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

  /** Says what is still missing for the client to work. */
  private void advise(@Nullable Config config, boolean byProxy) {
    if (config != null
        && byProxy
        && !Self.lacking(terminal, config, Self.bearings(terminal)).isEmpty()) {
      terminal.remark(
          "A gateway that the client starts would lack these variables of your shell: "
              + String.join(", ", Self.lacking(terminal, config, Self.bearings(terminal)).keySet())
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
    Address running = terminal.runningGateway();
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

  private Json urlEntry(@Nullable Config config) {
    String base =
        url != null
            ? checked(url)
            : terminal.gatewayUrl(config == null ? null : config.listen().get("port")) + "/mcp";
    return Json.object("url", Urls.withQuery(base, filter.given()))
        .with("headers", terminal.authorization().isEmpty() ? null : terminal.authorization());
  }

  /**
   * A desktop program starts it with hardly any variables, and it may have to start the gateway.
   */
  private Json proxyEntry(@Nullable Config config) {
    List<String> arguments = new ArrayList<>(List.of("proxy"));
    Address running = terminal.runningGateway();
    if (url != null) {
      Collections.addAll(arguments, "--url", checked(url));
    } else if (config != null
        && !config.file().equals(Discovery.defaultFile(terminal.environment()))) {
      Collections.addAll(
          arguments, "--config", config.file().toAbsolutePath().normalize().toString());
    }
    if (url == null
        && running != null
        && URI.create(running.publicUrl()).getPort() != Terminal.DEFAULT_PORT) {
      arguments.add("--port=" + URI.create(running.publicUrl()).getPort());
    }
    arguments.addAll(filter.asArguments());
    List<String> command = Self.command(arguments);
    return Json.object("command", command.get(0))
        .with("args", command.subList(1, command.size()))
        .with(
            "env",
            Json.of(Self.bearings(terminal))
                .with(Terminal.TOKEN, token().isEmpty() ? null : token()));
  }

  private String token() {
    return terminal.environment().getOrDefault(Terminal.TOKEN, "").strip();
  }

  private void list(String lead, List<String> names, String cure) {
    if (!names.isEmpty()) {
      terminal.say(lead + String.join(", ", names) + "." + cure);
    }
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
      throw new Exit(Exit.USAGE, "--url is wrong. " + e.getMessage());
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
