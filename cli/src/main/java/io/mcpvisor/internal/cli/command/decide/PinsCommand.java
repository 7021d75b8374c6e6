package io.mcpvisor.internal.cli.command.decide;

import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.output.CallRows;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.PinDiffs;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "pins",
    description =
        "Shows how servers have changed their tools and instructions since they were accepted. Works with the gateway stopped.")
public final class PinsCommand implements Runnable {
  private final Terminal terminal;

  @Parameters(paramLabel = "SERVER", arity = "0..1", description = "Only this server.")
  private @Nullable String name;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  public PinsCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    List<Json> all =
        terminal.anyRunningGateway() == null
            ? inFiles(PinStore::describe)
            : new ControlClient(terminal.home()).view("pins").get("servers").items();
    List<Json> servers =
        all.stream()
            .filter(server -> name == null || name.equals(server.get("server").text()))
            .toList();
    if (json) {
      terminal.print(Json.object("servers", servers));
    } else if (servers.isEmpty()) {
      terminal.remark(
          "Nothing is withheld"
              + (name == null ? "." : " from a server " + Text.quoted(name) + "."));
    } else {
      for (Json server : servers) {
        print(
            server,
            server.get("pending").isTrue()
                ? "withheld until you run: "
                    + Text.command("pins accept", server.get("server").text())
                : "in use since " + CallRows.timeOf(server));
      }
    }
  }

  @Command(description = "Accepts what a pinned server offers now, and prints it.")
  void accept(@Parameters(paramLabel = "SERVER") String server) {
    List<Json> accepted =
        terminal.anyRunningGateway() == null
            ? inFiles(pins -> pins.accept(server, null))
            : new ControlClient(terminal.home())
                .decide("accept-pins", Map.of("server", server))
                .get("servers")
                .items();
    if (accepted.isEmpty()) {
      throw new ExitException(
          ExitException.USAGE,
          "Nothing is withheld from a server "
              + Text.quoted(server)
              + ". To see what is, run: mcpvisor pins");
    }
    accepted.forEach(each -> print(each, "accepted"));
  }

  private List<Json> inFiles(Function<PinStore, List<Json>> step) {
    AsyncFileWriter writer = new AsyncFileWriter(warning -> {});
    PinStore pins = new PinStore(terminal.home(), writer, event -> {}, terminal::remark);
    List<Json> result;
    try (writer) {
      pins.loadPending();
      result = step.apply(pins);
    } catch (IOException e) {
      throw new ExitException(ExitException.FAULT, "Cannot read the pins: " + Text.reason(e) + ".");
    }
    if (!writer.problems().isEmpty()) {
      throw new ExitException(
          ExitException.FAULT,
          "Cannot write to "
              + terminal.home().pins()
              + ". Check the permissions and the free space.");
    }
    return result;
  }

  private void print(Json server, String state) {
    terminal
        .out()
        .println(terminal.style().bold(Text.printable(server.get("server").text())) + ": " + state);
    PinDiffs.print(terminal, server.get("changes"));
  }
}
