package io.mcpvisor.internal.sandbox;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.splice.SecretPlaces;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.process.LoginShell;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The guard of a pool that has a home. It restarts a server when a secret that was filled in at its
 * start changes.
 */
public final class HomeGuard implements ServerGuard {
  private static final long POLL_MILLIS = 500;
  private static final int MAX_MASKED_VALUES = 16;

  private final Home home;
  private final SecretStore secrets;
  private final Supplier<List<Path>> configFiles;
  private volatile Consumer<Predicate<ServerDefinition>> restart = servers -> {};

  /** The value that servers last got for each secret. */
  private final Map<String, Optional<String>> given = new ConcurrentHashMap<>();

  /**
   * The last values that processes got for each secret. An old process may answer after a change.
   */
  private final Map<String, List<String>> toMask = new ConcurrentHashMap<>();

  private final AtomicBoolean watching = new AtomicBoolean();

  /** {@code configFiles} gives the files from which this process has read its config. */
  public HomeGuard(Home home, Map<String, String> environment, Supplier<List<Path>> configFiles) {
    this.home = home;
    this.secrets = SecretStore.of(home, environment);
    this.configFiles = configFiles;
  }

  /**
   * Returns a masker that knows the secrets which this server's processes have got. Does not block.
   */
  public SecretMasker maskerOf(ServerDefinition server) {
    Collection<String> names =
        server.endpoint() instanceof Endpoint.Command command
            ? command.secrets().values()
            : List.of();
    return SecretMasker.NONE.plus(
        Json.object(
            "secret",
            names.stream()
                .flatMap(name -> toMask.getOrDefault(name, List.of()).stream())
                .toList()));
  }

  @Override
  public void onChange(Consumer<Predicate<ServerDefinition>> action) {
    restart = action;
  }

  @Override
  public String secret(String name) throws IOException {
    if (!watching.getAndSet(true)) {
      DaemonThreads.start("secret watch", this::watch);
    }
    given.putIfAbsent(name, Optional.empty());
    try {
      String value = SecretPlaces.valueOf(name, secrets, "it");
      // A change that comes between two starts is left for the watch, which restarts the earlier
      // server too.
      given.replace(name, Optional.empty(), Optional.of(value));
      toMask.merge(
          name,
          List.of(value),
          (earlier, latest) ->
              Stream.concat(latest.stream(), earlier.stream())
                  .distinct()
                  .limit(MAX_MASKED_VALUES)
                  .toList());
      return value;
    } catch (ConfigException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public Launch confine(
      ServerDefinition server, Launch launch, Map<String, String> inherited, LoginShell shell)
      throws IOException {
    return new SandboxLaunch(
            new SandboxPolicy(home, configFiles.get(), inherited), inherited, shell)
        .of(server, launch);
  }

  private void watch() {
    Object seen = List.of();
    while (true) {
      DaemonThreads.pause(POLL_MILLIS);
      Object now = List.of(home.secrets().stamp(), home.secretKey().stamp());
      if (!now.equals(seen)) {
        seen = now;
        Set<String> changed =
            given.keySet().stream().filter(this::hasChanged).collect(Collectors.toSet());
        restart.accept(
            server ->
                server.endpoint() instanceof Endpoint.Command command
                    && command.secrets().values().stream().anyMatch(changed::contains));
      }
    }
  }

  private boolean hasChanged(String name) {
    try {
      Optional<String> now = Optional.ofNullable(secrets.get(name));
      return !now.equals(given.put(name, now));
    } catch (IOException e) {
      return false; // A server that runs keeps its secret, and one that starts reports this.
    }
  }
}
