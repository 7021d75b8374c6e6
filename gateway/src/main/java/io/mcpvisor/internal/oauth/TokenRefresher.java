package io.mcpvisor.internal.oauth;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.secret.Encryption;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.http.AuthChallenge;
import io.mcpvisor.internal.transport.http.Credentials;
import io.mcpvisor.internal.transport.http.NotSentException;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Supplies one server's access token, and renews it shortly before it expires or after a 401.
 *
 * <p>Concurrent callers share one renewal. Each caller queues an <i>update</i> of the login file,
 * and the updates run one at a time. An update renews the token only if the file still holds the
 * token that its caller saw. So the first update renews, and the others find the new token. The
 * file lock extends this to other processes.
 */
final class TokenRefresher implements Credentials {
  /** The delay before a failed renewal is tried again, as long as the old token is still valid. */
  private static final long RETRY_MILLIS = 10_000;

  private static final int MASKED_TOKENS = 8;

  private final String name;
  private final OAuthHttpClient http;
  private final LoginFile file;
  private final Clock clock;
  private final Consumer<String> warnings;

  @GuardedBy("this")
  private final Deque<String> tokensToMask = new ArrayDeque<>();

  @GuardedBy("this")
  private CompletableFuture<StoredCredentials> lastUpdate;

  @GuardedBy("this")
  private long retryNotBefore = Long.MIN_VALUE;

  @GuardedBy("this")
  private boolean closed;

  TokenRefresher(
      String name,
      OAuthHttpClient http,
      StoredFile stored,
      Encryption encryption,
      Clock clock,
      Consumer<String> warnings) {
    this.name = name;
    this.http = http;
    this.file = new LoginFile(stored, encryption, http.resource(), warnings);
    this.clock = clock;
    this.warnings = warnings;
    this.lastUpdate = CompletableFuture.completedFuture(StoredCredentials.none(""));
  }

  Endpoint.Remote server() {
    return http.server();
  }

  @Override
  public @Nullable String token() throws NotSentException, InterruptedException {
    StoredCredentials login = read();
    StoredCredentials.Access access = login.access();
    if (access != null && isDue(access)) {
      try {
        login =
            queueUpdate(current -> access.equals(current.access()) ? renewed(current) : current);
        if (access.equals(login.access())) {
          delayRetry();
        }
      } catch (NotSentException e) {
        if (!clock.now().isBefore(access.expiresAt())) {
          throw e;
        }
        delayRetry();
      }
    }
    return rememberForMasking(login.token());
  }

  @Override
  public boolean renew(@Nullable String refused, AuthChallenge challenge)
      throws NotSentException, InterruptedException {
    StoredCredentials login =
        queueUpdate(
            current -> {
              StoredCredentials challenged = current.with(challenge);
              // A renewal cannot add a scope, unless it uses the client credentials grant. That
              // grant requests each new scope once.
              boolean cannotHelp =
                  challenge.wantsMoreScope()
                      && (!actsAlone() || challenged.scopes().equals(current.scopes()));
              return cannotHelp || !Objects.equals(refused, current.token())
                  ? challenged
                  : renewed(challenged);
            });
    return login.token() != null && !Objects.equals(refused, login.token());
  }

  @Override
  public String hint() {
    return Text.command("login", name);
  }

  @Override
  public synchronized String mask(String text) {
    for (String token : tokensToMask) {
      text = text.replace(token, "***");
    }
    return text;
  }

  /** Prevents further renewals. Completes when no renewal is in progress. */
  synchronized CompletableFuture<?> close() {
    closed = true;
    return lastUpdate.exceptionally(failure -> StoredCredentials.none(""));
  }

  private StoredCredentials renewed(StoredCredentials login) throws LoginException {
    StoredCredentials.Registration client = login.client();
    StoredCredentials.Access access = login.access();
    try {
      if (actsAlone()) {
        return withClientCredentialsToken(http, login, clock);
      } else if (client != null && access != null && !access.refreshToken().isEmpty()) {
        return login.with(
            client, new TokenEndpoint(http, client, clock).refresh(access.refreshToken()));
      }
    } catch (LoginException e) {
      if (e.reason == LoginException.Reason.TEMPORARY) {
        throw e;
      }
      warnings.accept("its login was not renewed, since " + e.getMessage());
      if (e.reason != LoginException.Reason.INVALID_GRANT) {
        // Keep the refresh token. It works again once the cause, such as a wrong secret, is fixed.
        return login;
      }
    }
    return login.with(client, null);
  }

  /** Returns the login with a new token from the client credentials grant. */
  static StoredCredentials withClientCredentialsToken(
      OAuthHttpClient http, StoredCredentials login, Clock clock) throws LoginException {
    AuthServerMetadata metadata = AuthServerMetadata.discover(http, login.challenge());
    StoredCredentials.Registration client = metadata.preRegistered(http, login);
    List<String> scopes = metadata.scopesFor(http, login);
    return login
        .withScopes(scopes)
        .with(client, new TokenEndpoint(http, client, clock).requestWithClientCredentials(scopes));
  }

  /**
   * Queues an update, and waits for it. The update runs on its own thread, so that interrupting the
   * caller cannot stop it between rotating a token and saving the new one. If an update fails,
   * those queued behind it fail too, without running.
   */
  private StoredCredentials queueUpdate(LoginFile.Change change)
      throws NotSentException, InterruptedException {
    CompletableFuture<StoredCredentials> queued;
    synchronized (this) {
      if (closed) {
        return read();
      }
      Executor thread = task -> DaemonThreads.startDeferrable("login", task);
      queued =
          lastUpdate.isDone()
              ? CompletableFuture.supplyAsync(() -> update(change), thread)
              : lastUpdate.thenApplyAsync(earlier -> update(change), thread);
      lastUpdate = queued;
    }
    try {
      return queued.get();
    } catch (ExecutionException e) {
      throw new NotSentException(
          "its login cannot be renewed for now: " + requireNonNull(e.getCause()).getMessage(),
          null);
    }
  }

  private StoredCredentials read() throws NotSentException {
    try {
      return file.read();
    } catch (LoginException e) {
      throw new NotSentException("its login cannot be read: " + e.getMessage(), null);
    }
  }

  private StoredCredentials update(LoginFile.Change change) {
    try {
      try {
        return file.update(change);
      } catch (IOException e) {
        warnings.accept(
            "its login cannot be saved ("
                + Text.reason(e)
                + "), so it may be lost when the gateway stops");
        return file.read();
      }
    } catch (LoginException e) {
      throw new CompletionException(e);
    }
  }

  private synchronized boolean isDue(StoredCredentials.Access access) {
    Instant now = clock.now();
    boolean canRenew = actsAlone() || !access.refreshToken().isEmpty();
    return canRenew
        && !now.isBefore(access.renewAt())
        && (clock.millis() >= retryNotBefore || !now.isBefore(access.expiresAt()));
  }

  private synchronized void delayRetry() {
    retryNotBefore = clock.millis() + RETRY_MILLIS;
  }

  private synchronized @Nullable String rememberForMasking(@Nullable String token) {
    if (token != null && !tokensToMask.contains(token)) {
      tokensToMask.addFirst(token);
      if (tokensToMask.size() > MASKED_TOKENS) {
        tokensToMask.removeLast();
      }
    }
    return token;
  }

  private boolean actsAlone() {
    return http.server().oauth().actsAlone();
  }
}
