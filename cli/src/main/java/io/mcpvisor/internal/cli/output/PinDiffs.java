package io.mcpvisor.internal.cli.output;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;

/** Prints how a server's tools and instructions have changed. */
public final class PinDiffs {
  private PinDiffs() {}

  public static void print(Terminal terminal, Json changes) {
    for (Json change : changes.items()) {
      terminal.say(
          "  "
              + (change.get("tool").isString() ? change.get("tool").text() : "its instructions")
              + " ("
              + change.get("kind").text()
              + ")");
      for (Json each : change.get("diff").items()) {
        String line = Text.printable(each.text());
        terminal
            .out()
            .println(
                "    "
                    + (line.startsWith("+")
                        ? terminal.style().good(line)
                        : terminal.style().bad(line)));
      }
    }
  }
}
