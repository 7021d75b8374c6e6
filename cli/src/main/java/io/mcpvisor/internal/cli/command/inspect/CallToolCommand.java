package io.mcpvisor.internal.cli.command.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ToolPath;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description = "Calls a tool through the gateway, and prints its result's text.")
public final class CallToolCommand implements Callable<Integer> {
  /** A calling program may leave stdin open without ever writing to it. */
  private static final long STDIN_TIMEOUT_MILLIS = 1500;

  private final Terminal terminal;

  @Parameters(paramLabel = "SERVER/TOOL")
  private String target = "";

  @Option(
      names = "--args",
      paramLabel = "JSON",
      description =
          "The arguments, as an object. Default: read from stdin, unless that is a terminal.")
  private @Nullable String args;

  @Option(names = "--json", description = "Print the whole result.")
  private boolean json;

  public CallToolCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    ControlClient gateway = new ControlClient(terminal.home());
    ToolPath path = ToolPath.parse(target, gateway.configuredStatus());
    String server = path.server().name();
    if (path.tool().isEmpty()) {
      throw new ExitException(
          ExitException.USAGE,
          "Name a tool too, as SERVER/TOOL. For the names, run: "
              + Text.command("inspect", server));
    }
    Json tool = path.definition(gateway);
    Json params = Json.object("name", path.tool()).with("arguments", arguments(tool));
    Json result;
    try (Spinner waiting = terminal.spin("Calling " + path)) {
      result = withoutNotice(gateway.ask(server, "tools/call", params), server);
    }
    boolean failed = result.get("isError").isTrue();
    String text = Content.toText(result);
    if (json) {
      terminal.print(result);
    } else if (failed) {
      terminal.err().println(Text.printableLines(text));
    } else if (!text.isEmpty()) {
      terminal.quote(text.endsWith("\n") ? text.substring(0, text.length() - 1) : text);
    }
    return failed ? ExitException.FAULT : ExitException.FINE;
  }

  /** Moves the restart notice from the result to stderr, since it is meant for the user. */
  private Json withoutNotice(Json result, String server) {
    List<Json> blocks = result.get("content").items();
    String notice = Outcome.Answered.restartNotice(server);
    if (blocks.isEmpty() || !blocks.get(blocks.size() - 1).get("text").text().equals(notice)) {
      return result;
    }
    terminal.remark(notice);
    return result.with("content", blocks.subList(0, blocks.size() - 1));
  }

  private Json arguments(Json tool) throws InterruptedException {
    boolean given = args != null && !args.equals("-");
    byte[] text =
        given
            ? requireNonNull(args).getBytes(UTF_8)
            : args == null && terminal.readsKeyboard() ? new byte[0] : readStdin(tool);
    String source = given ? "--args" : "The input on stdin";
    try {
      Json arguments =
          text.length < 64 && new String(text, UTF_8).isBlank()
              ? Json.EMPTY_OBJECT
              : Json.parse(text, Json.DEFAULT_MAX_NESTING);
      if (!arguments.isObject()) {
        throw new ExitException(
            ExitException.USAGE, source + " must be a JSON object, such as '{\"path\": \".\"}'.");
      }
      return arguments;
    } catch (JsonException e) {
      throw new ExitException(
          ExitException.USAGE,
          source
              + " is not valid JSON: "
              + e.getMessage()
              + ". Write an object, such as '{\"path\": \".\"}'.");
    }
  }

  private byte[] readStdin(Json tool) throws InterruptedException {
    int limit = Setting.MAX_MESSAGE_SIZE.fallback();
    FutureTask<byte[]> input = new FutureTask<>(() -> terminal.read(limit + 1));
    DaemonThreads.start("stdin", input);
    try {
      try {
        input.get(STDIN_TIMEOUT_MILLIS, MILLISECONDS);
      } catch (TimeoutException e) {
        if (args == null && tool.get("inputSchema").get("properties").fields().isEmpty()) {
          terminal.remark(
              "The tool declares no arguments, so stdin is not waited for. To wait, add: --args -");
          return new byte[0];
        }
        terminal.remark("Waiting for the arguments on stdin. To give none, add: --args '{}'");
      }
      if (input.get().length > limit) {
        throw new ExitException(
            ExitException.USAGE,
            "The input on stdin is larger than "
                + Units.size(limit)
                + ", the limit for arguments.");
      }
      return input.get();
    } catch (ExecutionException e) {
      throw new ExitException(
          ExitException.FAULT, "Cannot read stdin. Give the arguments with --args.");
    }
  }
}
