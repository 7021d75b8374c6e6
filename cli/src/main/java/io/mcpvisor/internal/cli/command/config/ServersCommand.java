package io.mcpvisor.internal.cli.command.config;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.ToolFilter;
import io.mcpvisor.internal.cli.command.gateway.RestartCommand;
import io.mcpvisor.internal.cli.command.inspect.StatusCommand;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.options.FilterOptions;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.NamePatterns;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.SavedCatalogs;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "mcp",
    description = "Edits the servers in the config. A running gateway follows the change.")
public final class ServersCommand {
  private final Terminal terminal;

  private ServersCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  public static CommandLine create(Terminal terminal) {
    return new CommandLine(new ServersCommand(terminal))
        .addSubcommand(new AddCommand(terminal))
        .addSubcommand(new StatusCommand(terminal))
        .addSubcommand(new RestartCommand(terminal));
  }

  @Command(description = "Lists the configured servers.")
  void list(
      @Mixin ConfigOption file,
      @Mixin FilterOptions filter,
      @Option(names = "--json", description = "Print JSON.") boolean json)
      throws ConfigException {
    List<Json> servers =
        filter.apply(file.read(terminal)).servers().stream()
            .map(server -> ConfigSummary.of(server, terminal.environment()))
            .toList();
    List<List<String>> rows = new ArrayList<>(List.of(List.of("SERVER", "TYPE", "TAGS", "RUNS")));
    for (Json server : servers) {
      String runs =
          Stream.concat(
                  Stream.of(server.get("command"), server.get("url"), server.get("problem")),
                  server.get("args").items().stream())
              .filter(Json::isString)
              .map(Json::text)
              .collect(joining(" "));
      String type =
          server.get("disabled").isTrue()
              ? "disabled"
              : server.has("problem") ? "invalid" : server.get("type").text();
      rows.add(
          List.of(
              server.get("name").text(),
              type,
              server.get("tags").items().stream().map(Json::text).collect(joining(",")),
              runs));
    }
    terminal.report(json, Json.object("servers", servers), rows);
  }

  @Command(description = "Removes a server.")
  void remove(
      @Mixin ConfigOption file,
      @Parameters(paramLabel = "SERVER") String name,
      @Option(
              names = {"-y", "--yes"},
              hidden = true)
          boolean asIn1mcp)
      throws ConfigException {
    ConfigOption.editing(terminal, () -> new ConfigEditor(file.path(terminal)).remove(name));
    terminal.say("Removed " + name + " from " + file.path(terminal) + ".");
  }

  @Command(description = "Enables a server, or one of its tools.")
  void enable(@Mixin ConfigOption file, @Parameters(paramLabel = "SERVER[/TOOL]") String name)
      throws ConfigException {
    setEnabled(file, name, true);
  }

  @Command(description = "Disables a server and keeps its entry, or disables one of its tools.")
  void disable(@Mixin ConfigOption file, @Parameters(paramLabel = "SERVER[/TOOL]") String name)
      throws ConfigException {
    setEnabled(file, name, false);
  }

  private void setEnabled(ConfigOption file, String name, boolean enabled) throws ConfigException {
    List<ServerDefinition> servers = name.contains("/") ? file.read(terminal).servers() : List.of();
    Optional<ServerDefinition> owner =
        servers.stream()
            .filter(server -> (name + "/").startsWith(server.name() + "/"))
            .max(Comparator.comparingInt(server -> server.name().length()));
    if (owner.isPresent() && !owner.get().name().equals(name)) {
      setToolEnabled(file, owner.get(), name.substring(owner.get().name().length() + 1), enabled);
    } else {
      ConfigOption.editing(
          terminal, () -> new ConfigEditor(file.path(terminal)).setEnabled(name, enabled));
    }
    terminal.say((enabled ? "Enabled " : "Disabled ") + name + " in " + file.path(terminal) + ".");
  }

  private void setToolEnabled(
      ConfigOption file, ServerDefinition server, String tool, boolean enabled)
      throws ConfigException {
    Catalog known =
        new SavedCatalogs(terminal.home(), new AsyncFileWriter(terminal::remark), terminal::remark)
            .load(server);
    Set<String> names = known.entries(ListKind.TOOLS).keySet();
    boolean isUnknown =
        known.knows(ListKind.TOOLS)
            && names.stream()
                .noneMatch(each -> NamePatterns.anyNamesTool(List.of(tool), server.name(), each));
    if (tool.isEmpty()
        || (isUnknown && !server.settings().get(Setting.DISABLED_TOOLS).contains(tool))) {
      throw new ExitException(
          ExitException.USAGE,
          Text.quoted(server.name())
              + " has no tool "
              + Text.quoted(tool)
              + "."
              + DidYouMean.hint(tool, names)
              + " For the names, run: "
              + Text.command("inspect", server.name()));
    }
    // The command and the config may each have the tool's listed name in place of its own.
    String own =
        tool.contains("*")
            ? tool
            : names.stream()
                .filter(each -> NamePatterns.anyNamesTool(List.of(tool), server.name(), each))
                .min(Comparator.comparing(each -> !each.equals(tool)))
                .orElse(tool);
    Stream<String> written =
        server.settings().get(Setting.DISABLED_TOOLS).stream()
            .filter(
                each ->
                    enabled
                        && !each.contains("*")
                        && NamePatterns.anyNamesTool(List.of(each), server.name(), own));
    for (String spelling : Stream.concat(Stream.of(own), written).distinct().toList()) {
      ConfigOption.editing(
          terminal,
          () ->
              new ConfigEditor(file.path(terminal))
                  .setToolEnabled(server.name(), spelling, enabled));
    }
    if (enabled
        && !new ToolFilter(ConfigOption.serverOf(file.read(terminal), server.name())).shows(own)) {
      throw new ExitException(
          ExitException.FAULT,
          "A pattern, enabledTools or serverDefaults still keeps "
              + Text.quoted(tool)
              + " off. Edit that in "
              + file.path(terminal)
              + ".");
    }
  }
}
