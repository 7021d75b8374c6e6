package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.UserFolders;
import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a command is given by the process that runs it. Results go to {@code out}, the rest to
 * {@code err}.
 */
record Terminal(PrintStream out, PrintStream err, Map<String, String> environment) {
  static final int DEFAULT_PORT = 3050;

  /** Behind this, the launcher keeps the user's value of each variable that it sets for the JVM. */
  private static final String OUTER = "MCPVISOR_OUTER_";

  static Terminal ofThisProcess() {
    Map<String, String> environment = new HashMap<>(System.getenv());
    System.getenv()
        .forEach(
            (name, value) -> {
              if (name.startsWith(OUTER)) {
                environment.remove(name);
                environment.compute(
                    name.substring(OUTER.length()),
                    (unused, ours) -> value.isEmpty() ? null : value);
              }
            });
    return new Terminal(stream(FileDescriptor.out), stream(FileDescriptor.err), environment);
  }

  /** Prints one line of a result. */
  void say(String line) {
    out.println(Text.printable(line));
  }

  void report(boolean asJson, Json json, List<List<String>> table) {
    if (asJson) {
      out.println(json);
    } else if (!table.isEmpty()) {
      Columns.align(table).forEach(this::say);
    }
  }

  /** That of the running gateway, or else where one would listen. */
  String gatewayUrl(@Nullable String configuredPort) {
    try {
      Address running = Address.ofRunningGateway(home());
      if (running != null) {
        return running.url();
      }
    } catch (IOException e) {
      // Then none can be found, which is the same here.
    }
    return "http://127.0.0.1:" + requireNonNullElse(configuredPort, DEFAULT_PORT);
  }

  Home home() {
    return new Home(UserFolders.state(environment));
  }

  private static PrintStream stream(FileDescriptor descriptor) {
    return new PrintStream(new BufferedOutputStream(new FileOutputStream(descriptor)), true, UTF_8);
  }
}
