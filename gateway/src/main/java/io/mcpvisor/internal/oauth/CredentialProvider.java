package io.mcpvisor.internal.oauth;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.secret.Encryption;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.Transport;
import io.mcpvisor.internal.transport.http.Credentials;
import io.mcpvisor.internal.transport.http.PlainHttpClient;
import io.mcpvisor.internal.transport.http.RemoteLauncher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Supplies each remote server of a pool with its stored login. Thread-safe. */
public final class CredentialProvider implements AutoCloseable {
  private static final long CLOSE_TIMEOUT_SECONDS = 35;

  private final Home home;
  private final Encryption encryption;
  private final BiConsumer<String, String> warnings;

  @GuardedBy("this")
  private final Map<String, TokenRefresher> byServer = new HashMap<>();

  /** Creates a provider that passes a server's name and each warning's text to {@code warnings}. */
  public CredentialProvider(Home home, Encryption encryption, BiConsumer<String, String> warnings) {
    this.encryption = encryption;
    this.home = home;
    this.warnings = warnings;
  }

  /**
   * Encrypts each login that is plain, if there is a place for a key. Blocks. One that cannot be
   * encrypted stays as it is.
   */
  public static void encryptLogins(Home home, Encryption encryption, Consumer<String> warnings) {
    for (Path path : ClientFiles.matching(home.logins(), "*.json").toList()) {
      try {
        LoginFile.encrypt(new StoredFile(path), encryption);
      } catch (IOException e) {
        warnings.accept("The login in " + path + " is not encrypted: " + Text.reason(e) + ".");
      }
    }
  }

  /** Returns a launcher for a {@code Pool}, which connects to each server with its credentials. */
  public Transport.Launcher decorate(RemoteLauncher remote) {
    return (server, events) -> remote.launch(server, credentialsOf(server, remote), events);
  }

  /** Waits for any renewal in progress, because its new token would otherwise be lost. */
  @Override
  public synchronized void close() {
    CompletableFuture.allOf(
            byServer.values().stream()
                .map(TokenRefresher::close)
                .toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, CLOSE_TIMEOUT_SECONDS, SECONDS)
        .join();
  }

  private synchronized Credentials credentialsOf(ServerDefinition server, RemoteLauncher remote) {
    Endpoint.Remote endpoint = (Endpoint.Remote) server.endpoint();
    if (endpoint.hasOwnAuthorization()) {
      return Credentials.NONE;
    }
    return byServer.compute(
        server.name(),
        (name, refresher) ->
            refresher != null && refresher.server().equals(endpoint)
                ? refresher
                : new TokenRefresher(
                    name,
                    new OAuthHttpClient(new PlainHttpClient(remote), endpoint),
                    home.login(name),
                    encryption,
                    remote.clock(),
                    warning -> warnings.accept(name, warning)));
  }
}
