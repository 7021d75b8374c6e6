package io.mcpvisor.internal.cli.command.config;

import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.options.FilterOptions;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    description =
        "Shows how mcpvisor reads each server's entry, with secrets masked, and starts nothing. Exits with 2 if an enabled server is invalid.")
public final class CheckCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Mixin private ConfigOption file = new ConfigOption();
  @Mixin private FilterOptions filter = new FilterOptions();
  @Mixin private CallCheck toolCall = new CallCheck();

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  public CheckCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException {
    Config config = filter.apply(file.read(terminal));
    if (toolCall.isGiven()) {
      toolCall.explain(terminal, config, json);
      return ExitException.FINE;
    }
    List<Json> rules = config.rules().all().map(Rule::toJson).toList();
    List<Json> servers =
        config.servers().stream()
            .map(server -> ConfigSummary.of(server, terminal.environment()))
            .toList();
    if (json) {
      terminal.print(
          Json.object("config", config.file().toString())
              .with("dialect", config.dialect())
              .with("servers", servers)
              .with("rules", rules.isEmpty() ? null : rules)
              .with("warnings", config.warnings()));
    } else {
      terminal.out().println(Text.printable(config.file() + " (" + config.dialect() + ")"));
      servers.forEach(this::print);
      if (!rules.isEmpty()) {
        terminal.out().println("\nrules");
        rules.forEach(rule -> terminal.say("  " + rule));
      }
    }
    config.warnings().forEach(warning -> terminal.remark("Warning: " + warning));
    return servers.stream()
            .anyMatch(server -> server.has("problem") && !server.get("disabled").isTrue())
        ? ExitException.USAGE
        : ExitException.FINE;
  }

  private void print(Json server) {
    terminal
        .out()
        .println(
            "\n"
                + Text.printable(server.get("name").text())
                + (server.get("disabled").isTrue()
                    ? " (disabled)"
                    : server.has("problem") ? " (invalid)" : ""));
    server
        .without("name")
        .without("disabled")
        .fields()
        .forEach(
            (key, value) ->
                terminal
                    .out()
                    .println(
                        Text.printable(
                            "  " + key + ": " + (value.isString() ? value.text() : value))));
  }
}
