package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.config.UserFolders;
import io.mcpvisor.internal.home.Home;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.Map;

/**
 * What a command is given by the process that runs it. Results go to {@code out}, the rest to
 * {@code err}.
 */
record Terminal(PrintStream out, PrintStream err, Map<String, String> environment) {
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

  Home home() {
    return new Home(UserFolders.state(environment));
  }

  private static PrintStream stream(FileDescriptor descriptor) {
    return new PrintStream(new BufferedOutputStream(new FileOutputStream(descriptor)), true, UTF_8);
  }
}
