package io.mcpvisor.internal.settings;

import java.net.URI;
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

  /**
   * A server that runs elsewhere.
   *
   * @param sseFirst whether HTTP with SSE is tried before Streamable HTTP, and not after it
   * @param caFile certificate authorities to trust beside the system's, in PEM form
   */
  record Remote(URI url, Map<String, String> headers, boolean sseFirst, @Nullable Path caFile)
      implements Endpoint {
    public Remote {
      headers = Collections.unmodifiableMap(new TreeMap<>(headers));
    }
  }

  /** Nowhere, because the server's entry is wrong. */
  record Invalid(String problem) implements Endpoint {}
}
