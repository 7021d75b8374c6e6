package io.mcpvisor.internal.cli.command.config;

import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.json.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "add", description = "Adds a server, and tries it once.")
final class AddCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Mixin private ConfigOption file = new ConfigOption();

  @Parameters(index = "0", paramLabel = "NAME")
  private String name = "";

  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments, after --.")
  private List<String> words = new ArrayList<>();

  @Option(
      names = "--command",
      paramLabel = "PROGRAM",
      description = "The program, as an alternative to COMMAND.")
  private @Nullable String command;

  @Option(
      names = "--args",
      paramLabel = "ARGUMENT",
      description = "One argument. Repeat it for more.")
  private List<String> args = new ArrayList<>();

  @Option(names = "--url", paramLabel = "URL", description = "The URL of a remote server.")
  private @Nullable String url;

  @Option(names = "--type", paramLabel = "TYPE", description = "stdio, http or sse.")
  private @Nullable String type;

  @Option(
      names = {"-e", "--env"},
      paramLabel = "NAME=VALUE",
      description = "An environment variable for the server.")
  private Map<String, String> env = new LinkedHashMap<>();

  @Option(
      names = {"--header", "--headers"},
      paramLabel = "NAME=VALUE",
      description = "An HTTP header for a remote server.")
  private Map<String, String> headers = new LinkedHashMap<>();

  @Option(
      names = {"-g", "--tags"},
      paramLabel = "TAG",
      split = ",",
      description = "Tags by which filters select the server.")
  private List<String> tags = new ArrayList<>();

  @Option(names = "--cwd", paramLabel = "FOLDER", description = "The server's working folder.")
  private @Nullable String cwd;

  @Option(names = "--scope", paramLabel = "SCOPE", description = "shared, workspace or session.")
  private @Nullable String scope;

  @Option(names = "--timeout", paramLabel = "MS", description = "The timeout for each call.")
  private @Nullable Integer timeout;

  @Option(names = "--disabled", description = "Add the server as disabled.")
  private boolean disabled;

  @Option(
      names = "--restart-on-exit",
      arity = "0..1",
      paramLabel = "BOOLEAN",
      description = "The setting restartOnExit.")
  private @Nullable Boolean restartOnExit;

  @Option(names = "--max-restarts", paramLabel = "COUNT", description = "The setting maxRestarts.")
  private @Nullable Integer maxRestarts;

  @Option(names = "--restart-delay", paramLabel = "MS", description = "The setting restartDelay.")
  private @Nullable Integer restartDelay;

  AddCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    Path path = file.path(terminal);
    Json entry = entry();
    ConfigEditor editor = new ConfigEditor(path);
    NewServerCheck check = new NewServerCheck(terminal, file, name);
    ConfigOption.editing(
        terminal,
        () -> {
          editor.checkNew(
              name,
              entry,
              terminal.environment(),
              warning -> terminal.remark("Warning: " + warning));
          editor.add(Map.of(name, editor.inheritingFew(entry)));
        });
    terminal.say("Added " + name + " to " + path + ".");
    return check.run();
  }

  private Json entry() {
    List<String> line =
        Stream.of(Stream.ofNullable(command), words.stream(), args.stream())
            .flatMap(each -> each)
            .toList();
    if (line.isEmpty() == (url == null)) {
      throw new ExitException(
          ExitException.USAGE,
          "Give either a command, after --, or --url. Run mcpvisor mcp add --help for examples.");
    }
    return Json.object("type", url != null && type == null ? "http" : type)
        .with("command", line.isEmpty() ? null : line.get(0))
        .with("args", line.size() < 2 ? null : line.subList(1, line.size()))
        .with("url", url)
        .with("env", env.isEmpty() ? null : env)
        .with("headers", headers.isEmpty() ? null : headers)
        .with("cwd", cwd)
        .with("tags", tags.isEmpty() ? null : tags)
        .with("scope", scope)
        .with("requestTimeout", timeout)
        .with("disabled", disabled ? true : null)
        .with("restartOnExit", restartOnExit)
        .with("maxRestarts", maxRestarts)
        .with("restartDelay", restartDelay);
  }
}
