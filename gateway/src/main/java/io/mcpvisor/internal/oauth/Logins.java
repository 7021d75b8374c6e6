package io.mcpvisor.internal.oauth;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.link.Link;
import io.mcpvisor.internal.remote.Credentials;
import io.mcpvisor.internal.remote.RemoteLauncher;
import io.mcpvisor.internal.remote.Web;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** Gives each remote server of a pool the login that the home has for it. Thread-safe. */
public final class Logins implements AutoCloseable {
  private static final long LAST_RENEWAL_SECONDS = 35;

  private final Home home;
  private final BiConsumer<String, String> warnings;
  private final Map<String, Keeper> byServer = new HashMap<>();

  /** {@code warnings} takes a server's name and the text. */
  public Logins(Home home, BiConsumer<String, String> warnings) {
    this.home = home;
    this.warnings = warnings;
  }

  /** The detour of a {@code Pool}. */
  public Link.Launcher inFrontOf(RemoteLauncher remote) {
    return (server, events) -> remote.launch(server, credentialsOf(server, remote), events);
  }

  /** Waits for a renewal that is under way, whose new token would otherwise be lost. */
  @Override
  public synchronized void close() {
    CompletableFuture.allOf(
            byServer.values().stream().map(Keeper::close).toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, LAST_RENEWAL_SECONDS, SECONDS)
        .join();
  }

  private synchronized Credentials credentialsOf(ServerDefinition server, RemoteLauncher remote) {
    Endpoint.Remote endpoint = (Endpoint.Remote) server.endpoint();
    if (endpoint.hasOwnAuthorization()) {
      return Credentials.NONE;
    }
    return byServer.compute(
        server.name(),
        (name, keeper) ->
            keeper != null && keeper.server().equals(endpoint)
                ? keeper
                : new Keeper(
                    name,
                    new Wire(new Web(remote), endpoint),
                    home.login(name),
                    remote.clock(),
                    warning -> warnings.accept(name, warning)));
  }
}
