package io.mcpvisor.internal.cli;

import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "logs",
    description =
        "Prints the end of the log: state changes, and what servers wrote to stderr. Works with the gateway stopped.")
final class LogsCommand implements Callable<Integer> {
  private static final long POLL_MILLIS = 100;

  private final Terminal terminal;

  @Parameters(paramLabel = "NAME", arity = "0..1", description = "Only the lines of this server.")
  private @Nullable String name;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on printing new lines.")
  private boolean follow;

  @Option(
      names = {"-n", "--lines"},
      paramLabel = "COUNT",
      description = "How many earlier lines. Default: 200.")
  private int count = 200;

  @Option(names = "--json", description = "Print each line as a JSON object.")
  private boolean json;

  LogsCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    if (count < 0) {
      throw new Exit(Exit.USAGE, "--lines must be 0 or more.");
    }
    Path log = terminal.home().log();
    String server = name;
    try (LogTail tail = new LogTail(log, line -> server == null || Log.isAbout(line, server))) {
      List<String> earlier = tail.last(count);
      if (earlier.isEmpty()) {
        explainSilence(log);
      }
      earlier.forEach(this::print);
      while (follow && !terminal.out().checkError()) {
        tail.readNew(this::print);
        Thread.sleep(POLL_MILLIS);
      }
      return Exit.FINE;
    } catch (IOException e) {
      throw new Exit(Exit.FAULT, "Cannot read the log: " + Text.reason(e) + ".");
    }
  }

  /** Only the gateway knows whether a name is wrong or its server has just been quiet. */
  private void explainSilence(Path log) {
    List<String> names;
    try {
      names =
          new ControlClient(terminal.home())
              .status().get("servers").items().stream()
                  .map(row -> new ServerRow(row).name())
                  .toList();
    } catch (Exit noGateway) {
      if (follow || (name == null && Files.exists(log))) {
        return;
      }
      throw new Exit(
          noGateway.code, "There are no such lines in " + log + ". " + noGateway.getMessage());
    }
    if (name != null && !names.contains(name)) {
      throw new Exit(Exit.USAGE, Spelling.noSuchServer(name, names));
    }
  }

  private void print(String line) {
    String text = Text.printable(line);
    int space = text.indexOf(' ');
    terminal
        .out()
        .println(
            json
                ? Json.object("at", text.substring(0, Math.max(space, 0)))
                    .with("text", text.substring(space + 1))
                : text);
  }
}
