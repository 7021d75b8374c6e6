package io.mcpvisor.internal.cli.command.inspect;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.control.ToolPath;
import io.mcpvisor.internal.cli.output.Columns;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "inspect",
    description = "Lists the servers, a server's tools, or a tool's arguments.")
public final class InspectCommand implements Callable<Integer> {
  private static final int LONGEST_SUMMARY = 90;
  private static final int FOUND_TOOLS = 10;

  private final Terminal terminal;

  @Parameters(paramLabel = "SERVER[/TOOL]", arity = "0..1")
  private @Nullable String target;

  @Option(names = "--json", description = "Print JSON, with each tool's whole definition.")
  private boolean json;

  @Option(
      names = "--search",
      paramLabel = "WORDS",
      arity = "1..*",
      description = "Rank all tools for these words, as search_tools does.")
  private @Nullable List<String> words;

  @Option(
      names = "--size",
      description =
          "Show what each server's tools add to a request to a model, and which were never called.")
  private boolean size;

  public InspectCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    ControlClient gateway = new ControlClient(terminal.home());
    if (words != null && (size || target != null)) {
      throw new ExitException(ExitException.USAGE, "--search covers all servers. Give it alone.");
    } else if (size) {
      new SizeReport(terminal, json).print(gateway, target);
      return ExitException.FINE;
    }
    Json status = gateway.configuredStatus();
    ToolPath path = target == null ? null : ToolPath.parse(target, status);
    if (words != null) {
      listFound(gateway.search(String.join(" ", words), FOUND_TOOLS));
    } else if (path == null) {
      listServers(status);
    } else if (path.tool().isEmpty()) {
      listTools(path, path.tools(gateway));
    } else if (json) {
      terminal.print(path.definition(gateway));
    } else {
      describe(path, path.definition(gateway));
    }
    return ExitException.FINE;
  }

  private void listFound(Json result) {
    Json found = result.get("structuredContent");
    if (found.isMissing()) {
      throw new ExitException(ExitException.FAULT, Content.toText(result));
    } else if (found.has("hint")) {
      terminal.remark(found.get("hint").text());
    }
    terminal.report(
        json,
        found,
        found.get("tools").items().stream()
            .map(tool -> List.of(tool.get("name").text(), summary(tool)))
            .toList());
  }

  private void listServers(Json status) {
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("SERVER", "STATE", "SCOPE", "TOOLS")));
    ServerRow.all(status)
        .forEach(
            server ->
                rows.add(
                    List.of(
                        server.name(),
                        server.state().toString(),
                        server.json().get("scope").text(),
                        server.figure("tools"))));
    terminal.report(json, status.without("gateway"), rows);
  }

  private void listTools(ToolPath path, List<Json> tools) {
    List<List<String>> rows = new ArrayList<>(List.of(List.of("TOOL", "DESCRIPTION")));
    tools.forEach(tool -> rows.add(List.of(tool.get("name").text(), summary(tool))));
    terminal.report(json, Json.object("server", path.server().name()).with("tools", tools), rows);
  }

  private void describe(ToolPath path, Json tool) {
    boolean readOnly = tool.get("annotations").get("readOnlyHint").isTrue();
    terminal
        .out()
        .println(
            terminal.style().bold(Text.printable(path.toString()))
                + (readOnly ? " (read-only)" : ""));
    tool.get("description").text().strip().lines().forEach(terminal::say);
    Json schema = tool.get("inputSchema");
    List<String> required = schema.get("required").items().stream().map(Json::text).toList();
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("ARGUMENT", "TYPE", "REQUIRED", "DESCRIPTION")));
    Map<String, Json> example = new LinkedHashMap<>();
    schema
        .get("properties")
        .fields()
        .forEach(
            (name, property) -> {
              rows.add(
                  List.of(
                      name,
                      typeOf(property),
                      required.contains(name) ? "yes" : "no",
                      summary(property)));
              if (required.contains(name)) {
                example.put(name, blank(property));
              }
            });
    terminal.say("");
    (rows.size() == 1 ? List.of("It declares no arguments.") : Columns.align(rows))
        .forEach(terminal::say);
    terminal.say("");
    terminal.say(
        "To call it: "
            + Text.command(
                "run --args " + Text.argument(Json.of(example).toString()), path.toString()));
  }

  private static String summary(Json described) {
    return Text.shorten(
        described.get("description").text().strip().lines().findFirst().orElse(""),
        LONGEST_SUMMARY);
  }

  private static String typeOf(Json property) {
    Json type = property.get("type");
    Json choices = property.has("enum") ? property.get("enum") : type;
    String text =
        choices.isArray()
            ? choices.items().stream()
                .map(each -> each.isString() ? each.text() : each.toString())
                .collect(joining("|"))
            : type.text();
    return text.isEmpty() ? "any" : Text.shorten(text, 40);
  }

  private static Json blank(Json property) {
    return property.get("enum").items().stream()
        .findFirst()
        .orElseGet(
            () ->
                switch (property.get("type").text()) {
                  case "number", "integer" -> Json.of(0);
                  case "boolean" -> Json.of(false);
                  case "array" -> Json.of(List.of());
                  case "object" -> Json.EMPTY_OBJECT;
                  default -> Json.of("");
                });
  }
}
