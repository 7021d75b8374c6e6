package io.mcpvisor.internal.cli.command.inspect;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.PinDiffs;
import io.mcpvisor.internal.cli.output.Style;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "events",
    description =
        "Prints each change of state with its cause, each alert, each change of tools, and each action of a person. Works with the gateway stopped.")
public final class EventsCommand implements Callable<Integer> {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  private final Terminal terminal;

  @Parameters(
      paramLabel = "SERVER",
      arity = "0..1",
      description = "Only the events of this server.")
  private @Nullable String name;

  @Mixin private TailOptions tail = new TailOptions();

  @Option(names = "--json", description = "Print each event as one line of JSON.")
  private boolean json;

  public EventsCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    tail.print(
        terminal,
        terminal.home().events(),
        name,
        line -> isWanted(parse(line)),
        line -> print(parse(line)));
    return ExitException.FINE;
  }

  private boolean isWanted(Json event) {
    return event.has("server") && (name == null || event.get("server").text().equals(name));
  }

  private void print(Json event) {
    if (json) {
      terminal.print(event.without("format"));
      return;
    }
    Style style = terminal.style();
    String what;
    if (event.has("alert")) {
      what = style.bold("alert: " + Text.printable(event.get("text").text()));
    } else if (event.has("action")) {
      what = Text.printable(event.get("text").text());
    } else if (event.has("pins")) {
      what = style.warning(Text.printable(PinStore.summarize(event)));
    } else {
      String change =
          Text.printable(
              event.get("from").text()
                  + " -> "
                  + event.get("to").text()
                  + ": "
                  + FailureCause.fromJson(event.get("cause")).brief());
      what =
          Stream.of(ServerState.values())
              .filter(state -> state.toString().equals(event.get("to").text()))
              .findAny()
              .map(state -> style.of(state, change))
              .orElse(change);
    }
    terminal
        .out()
        .println(
            style.faint(TIME.format(Instant.parse(event.get("at").text())))
                + "  "
                + Text.printable(event.get("server").text())
                + "  "
                + what);
    PinDiffs.print(terminal, event.get("changes"));
  }

  /** Returns {@link Json#MISSING} for a line that a crash has cut short. */
  private static Json parse(String line) {
    try {
      Json event = Json.parse(line);
      Instant.parse(event.get("at").text());
      return event;
    } catch (JsonException | DateTimeParseException e) {
      return Json.MISSING;
    }
  }
}
