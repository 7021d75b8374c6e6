package io.mcpvisor.internal.settings;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Where a server is to be found. */
public sealed interface Endpoint {
  /** A program that we run and talk to over its stdin and stdout. */
  record Command(String program, List<String> args, Map<String, String> env, @Nullable Path cwd)
      implements Endpoint {
    public Command {
      args = List.copyOf(args);
      env = Collections.unmodifiableMap(new TreeMap<>(env));
    }
  }

  /** Nowhere, because the server's entry is wrong. */
  record Invalid(String problem) implements Endpoint {}
}
