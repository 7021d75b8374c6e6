package io.mcpvisor.internal.cli.command.config;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.audit.CallQuery;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Decision;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.SavedCatalogs;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The options of {@code check} that describe a call, and the explanation of which rule it meets.
 */
final class CallCheck {
  @Parameters(
      paramLabel = "SERVER/TOOL",
      arity = "0..1",
      description = "Only explain which rule a call of this tool meets.")
  private @Nullable String target;

  @Option(names = "--args", paramLabel = "JSON", description = "That call's arguments.")
  private String args = "{}";

  @Option(
      names = "--client",
      paramLabel = "NAME",
      description = "The name that its client gives itself.")
  private String client = "";

  @Option(names = "--token", paramLabel = "NAME", description = "The name of its client's token.")
  private String token = "";

  boolean isGiven() {
    return target != null;
  }

  void explain(Terminal terminal, Config config, boolean json) {
    ToolUse call = useOf(terminal, config);
    Decision decision = config.rules().decide(call);
    if (json) {
      terminal.print(
          Json.object("server", call.server())
              .with("tool", call.tool())
              .with("action", decision.action().toString())
              .with(
                  "rules",
                  decision.rules().stream()
                      .map(
                          rule ->
                              Json.object("place", rule.place())
                                  .with("rule", rule.toJson())
                                  .with("sure", rule.surelyMatches(call)))
                      .toList()));
      return;
    }
    terminal.say(
        target
            + ": "
            + decision.action()
            + (decision.rules().isEmpty() ? ", because no rule matches" : ""));
    for (Rule rule : decision.rules()) {
      terminal.say("  " + rule.place() + " " + rule.toJson());
      if (!rule.surelyMatches(call)) {
        terminal.say(
            "  That rule counts because it may match: it rests on what the client or the server says, or cannot be evaluated for this call.");
      }
    }
    if (call.definition().isMissing() && config.rules().readDefinitionsOf(call.server())) {
      terminal.remark(
          "Warning: no gateway has seen this tool in that server's list, so its annotations and its schema are not known.");
    }
  }

  private ToolUse useOf(Terminal terminal, Config config) {
    String text = requireNonNull(target);
    // An attached server is not in the config, so any name is taken.
    Optional<ServerDefinition> configured =
        config.servers().stream()
            .filter(server -> text.startsWith(server.name() + "/"))
            .max(Comparator.comparingInt(server -> server.name().length()));
    int slash = configured.map(server -> server.name().length()).orElse(text.lastIndexOf('/'));
    Json arguments = CallQuery.parse(args);
    if (slash < 1 || !arguments.isObject()) {
      throw new ExitException(
          ExitException.USAGE,
          slash < 1
              ? "Name the call as SERVER/TOOL. To check another config, use --config FILE."
              : "--args must be a JSON object, such as '{\"path\": \".\"}'.");
    }
    String tool = text.substring(slash + 1);
    SavedCatalogs catalogs =
        new SavedCatalogs(terminal.home(), new AsyncFileWriter(terminal::remark), terminal::remark);
    return new ToolUse(
        text.substring(0, slash),
        tool,
        configured.map(server -> catalogs.load(server).tool(tool)).orElse(Json.MISSING),
        token,
        client,
        arguments);
  }
}
