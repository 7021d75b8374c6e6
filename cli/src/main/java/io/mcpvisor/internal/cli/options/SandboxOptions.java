package io.mcpvisor.internal.cli.options;

import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.settings.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The sandbox of {@code wrap} and {@code attach}. Any of its lists switches it on. */
final class SandboxOptions {
  @Option(
      names = "--sandbox",
      description = "Confine the server: no network, no writes, and no reading of credentials.")
  private boolean enabled;

  @Option(
      names = "--allow-write",
      paramLabel = "PATH",
      description = "In the sandbox, allow writes here.")
  private List<String> allowWrite = new ArrayList<>();

  @Option(
      names = "--deny-write",
      paramLabel = "PATH",
      description = "In the sandbox, deny writes here.")
  private List<String> denyWrite = new ArrayList<>();

  @Option(
      names = "--allow-read",
      paramLabel = "PATH",
      description = "In the sandbox, show this although it is hidden.")
  private List<String> allowRead = new ArrayList<>();

  @Option(names = "--deny-read", paramLabel = "PATH", description = "In the sandbox, hide this.")
  private List<String> denyRead = new ArrayList<>();

  @Option(
      names = "--allowed-domains",
      paramLabel = "A,B",
      split = ",",
      description = "In the sandbox, allow these hosts.")
  private List<String> allowedDomains = new ArrayList<>();

  @Option(
      names = "--denied-domains",
      paramLabel = "A,B",
      split = ",",
      description = "In the sandbox, deny these hosts.")
  private List<String> deniedDomains = new ArrayList<>();

  /** Returns null if no flag asks for a sandbox. A client has no shell to expand a {@code ~}. */
  @Nullable Sandbox toSandbox(Map<String, String> environment) throws ConfigException {
    if (!enabled
        && Stream.of(allowWrite, denyWrite, allowRead, denyRead, allowedDomains, deniedDomains)
            .allMatch(List::isEmpty)) {
      return null;
    }
    try {
      return new Sandbox(allowWrite, denyWrite, allowRead, denyRead, allowedDomains, deniedDomains)
          .withPaths(
              path ->
                  path.matches("(?s)~(/.*)?")
                      ? UserFolders.home(environment) + path.substring(1)
                      : path);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(String.valueOf(e.getMessage()));
    }
  }
}
