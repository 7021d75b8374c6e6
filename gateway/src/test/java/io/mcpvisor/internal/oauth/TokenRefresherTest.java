package io.mcpvisor.internal.oauth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.secret.Encryption;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.transport.http.AuthChallenge;
import io.mcpvisor.internal.transport.http.NotSentException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenRefresherTest {
  private static final String TOKEN = "/auth/token";
  private static final long DUE_MILLIS = 100_000;
  private static final long EXPIRY_MILLIS = 160_000;

  @AutoClose private final MockAuthServer server = new MockAuthServer();
  private final FakeClock clock = server.clock;
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private StoredFile file;
  private Encryption encryption;
  private TokenRefresher refresher;

  /** A thread that asks for a token. */
  private record Caller(Thread thread, FutureTask<String> token) {}

  @BeforeEach
  void saveALogin(@TempDir Path folder) throws IOException {
    file = new Home(folder).login("docs");
    encryption = SecretStore.of(new Home(folder, folder.resolve("shared")), Map.of()).encryption();
    String resource = server.origin + "/mcp";
    file.write(
        StoredCredentials.none(resource)
            .with(
                new StoredCredentials.Registration(
                    server.origin + "/auth",
                    resource,
                    server.origin + TOKEN,
                    "",
                    "registered",
                    "",
                    "none"),
                new StoredCredentials.Access(
                    "old-access",
                    "old-refresh",
                    clock.now().plusMillis(DUE_MILLIS),
                    clock.now().plusMillis(EXPIRY_MILLIS)))
            .toJson());
    refresher = newRefresher(OAuthClient.UNKNOWN);
  }

  private TokenRefresher newRefresher(OAuthClient oauth) {
    return new TokenRefresher("docs", server.client(oauth), file, encryption, clock, warnings::add);
  }

  private StoredCredentials stored() throws IOException {
    return StoredCredentials.fromJson(file.read());
  }

  /** Closes the server's gate, and returns when each caller is waiting for a renewal. */
  private List<Caller> startCallers(int count) {
    server.gate = new CompletableFuture<>();
    List<Caller> callers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      FutureTask<String> token = new FutureTask<>(refresher::token);
      Thread thread = new Thread(token);
      thread.start();
      while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
        Thread.onSpinWait();
      }
      callers.add(new Caller(thread, token));
    }
    return callers;
  }

  @Test
  void aTokenIsRenewedWhenItIsDueAndTheNewOneIsSaved() throws Exception {
    clock.advance(DUE_MILLIS - 1);
    assertThat(refresher.token()).isEqualTo("old-access");
    clock.advance(1);
    assertThat(refresher.token()).isEqualTo("new-access");
    assertThat(server.onlyRequestTo(TOKEN).form())
        .containsEntry("grant_type", "refresh_token")
        .containsEntry("refresh_token", "old-refresh")
        .containsEntry("resource", server.origin + "/mcp");
    assertThat(stored().access().refreshToken()).isEqualTo("new-refresh");
    assertThat(refresher.mask("old-access, new-access")).isEqualTo("***, ***");
  }

  @Test
  void concurrentCallersShareOneRenewal() throws Exception {
    clock.advance(EXPIRY_MILLIS);
    List<Caller> callers = startCallers(8);
    server.gate.complete(null);
    for (Caller caller : callers) {
      assertThat(caller.token.get()).isEqualTo("new-access");
    }
    assertThat(server.requestsTo(TOKEN)).hasSize(1);
  }

  @Test
  void concurrentCallersShareOneFailure() {
    server.respond(TOKEN, 503, Json.MISSING);
    clock.advance(EXPIRY_MILLIS);
    List<Caller> callers = startCallers(8);
    server.gate.complete(null);
    for (Caller caller : callers) {
      assertThatThrownBy(caller.token::get)
          .cause()
          .isInstanceOf(NotSentException.class)
          .hasMessageContaining("HTTP 503");
    }
    assertThat(server.requestsTo(TOKEN)).hasSize(1);
  }

  @Test
  void aRenewalIsSavedEvenIfItsCallerIsInterruptedAndTheRefresherCloses() throws Exception {
    clock.advance(EXPIRY_MILLIS);
    Caller caller = startCallers(1).get(0);
    caller.thread.interrupt();
    assertThatThrownBy(caller.token::get).hasCauseInstanceOf(InterruptedException.class);
    CompletableFuture<?> closed = refresher.close();
    assertThat(closed).isNotDone();
    server.gate.complete(null);
    closed.join();
    assertThat(stored().token()).isEqualTo("new-access");
  }

  @Test
  void aClosedRefresherStartsNoRenewal() throws Exception {
    refresher.close().join();
    assertThat(refresher.renew("old-access", AuthChallenge.NONE)).isFalse();
    assertThat(server.requests).isEmpty();
  }

  @Test
  void a401RenewsOnceForAllWhoSentThatTokenEvenInAnotherGateway() throws Exception {
    TokenRefresher other = newRefresher(OAuthClient.UNKNOWN);
    assertThat(other.token()).isEqualTo("old-access");
    assertThat(refresher.renew("old-access", AuthChallenge.NONE)).isTrue();
    assertThat(refresher.renew("old-access", AuthChallenge.NONE)).isTrue();
    assertThat(other.renew("old-access", AuthChallenge.NONE)).isTrue();
    assertThat(other.token()).isEqualTo("new-access");
    assertThat(server.requestsTo(TOKEN)).hasSize(1);
  }

  @Test
  void duringAnOutageAValidTokenIsUsedAndRenewalIsRetriedAfter10Seconds() throws Exception {
    server.respond(TOKEN, 503, Json.MISSING);
    clock.advance(DUE_MILLIS);
    assertThat(refresher.token()).isEqualTo("old-access");
    server.respond(TOKEN, 200, Json.object("access_token", "new-access"));
    clock.advance(9_999);
    assertThat(refresher.token()).isEqualTo("old-access");
    clock.advance(1);
    assertThat(refresher.token()).isEqualTo("new-access");
  }

  @ParameterizedTest
  @CsvSource({
    "400, invalid_grant,",
    "401, invalid_client, old-access",
    "400, temporarily_unavailable, old-access",
    "403, , old-access",
    "429, , old-access",
    "200, , old-access"
  })
  void onlyInvalidGrantDeletesTheLogin(int status, String error, String token) throws Exception {
    server.respond(TOKEN, status, Json.object("error", error));
    clock.advance(DUE_MILLIS);
    assertThat(refresher.token()).isEqualTo(token);
    assertThat(stored().token()).isEqualTo(token);
    assertThat(server.requestsTo(TOKEN)).hasSize(1);
  }

  @Test
  void aWarningDoesNotRepeatTheRefreshToken() throws Exception {
    server.respond(
        TOKEN,
        400,
        Json.object("error", "invalid_grant").with("error_description", "old-refresh is unknown"));
    assertThat(refresher.renew("old-access", AuthChallenge.NONE)).isFalse();
    assertThat(warnings).singleElement().asString().contains("invalid_grant (*** is unknown)");
  }

  @Test
  void theRefreshTokenIsKeptIfTheResponseHasNone() throws Exception {
    server.set(TOKEN, "refresh_token", null);
    refresher.renew("old-access", AuthChallenge.NONE);
    assertThat(stored().token()).isEqualTo("new-access");
    assertThat(stored().access().refreshToken()).isEqualTo("old-refresh");
  }

  @ParameterizedTest
  @CsvSource({"3600, 3540", "\"3600\", 3540", "10.5, 8", "0, 315359940", "\"soon\", 315359940"})
  void renewalIsDueAMinuteOrAFifthOfTheLifetimeEarly(String expiresIn, long seconds)
      throws Exception {
    server.set(TOKEN, "expires_in", Json.parse(expiresIn));
    refresher.renew("old-access", AuthChallenge.NONE);
    assertThat(stored().access().renewAt()).isEqualTo(clock.now().plusSeconds(seconds));
  }

  @Test
  void aMissingScopeIsSavedForTheNextLoginAndCausesNoRenewal() throws Exception {
    assertThat(refresher.renew("old-access", new AuthChallenge("insufficient_scope", "write", "")))
        .isFalse();
    assertThat(stored().scopes()).containsExactly("write");
    assertThat(server.requests).isEmpty();
  }

  @Test
  void theClientCredentialsGrantNeedsNoLoginAndRequestsEachNewScopeOnce() throws Exception {
    Files.delete(file.path());
    refresher = newRefresher(new OAuthClient("mine", "s3cret", "", List.of("read"), "", "", true));
    assertThat(refresher.renew(null, AuthChallenge.NONE)).isTrue();
    server.set(TOKEN, "access_token", "wider");
    AuthChallenge wantsWrite = new AuthChallenge("insufficient_scope", "write", "");
    assertThat(refresher.renew("new-access", wantsWrite)).isTrue();
    assertThat(refresher.renew("wider", wantsWrite)).isFalse();
    assertThat(server.requestsTo(TOKEN))
        .map(request -> request.form().get("grant_type") + ": " + request.form().get("scope"))
        .containsExactly("client_credentials: read", "client_credentials: read write");
  }

  @Test
  void aTokenForAnotherUrlIsNotUsed() throws Exception {
    file.write(stored().toJson().with("server", server.origin + "/other"));
    assertThat(refresher.token()).isNull();
  }
}
