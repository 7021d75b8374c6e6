package io.mcpvisor.internal.oauth;

import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.secret.Encryption;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.transport.http.AuthChallenge;
import io.mcpvisor.internal.transport.http.PlainHttpClient;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Logs in to and out of one remote server, for the commands. Every method blocks. */
public final class LoginService {
  private static final String PROBE =
      Message.of("tools/list", Json.MISSING).withId(Json.of(1)).toString();

  private final OAuthHttpClient http;
  private final LoginFile file;
  private final Clock clock;

  public LoginService(
      String name,
      Endpoint.Remote server,
      Home home,
      Encryption encryption,
      PlainHttpClient web,
      Clock clock,
      Consumer<String> warnings) {
    this.http = new OAuthHttpClient(web, server);
    this.file = new LoginFile(home.login(name), encryption, http.resource(), warnings);
    this.clock = clock;
  }

  /** Logs in with the client credentials grant, which involves no user. */
  public void logInWithClientCredentials() throws LoginException, IOException {
    StoredCredentials login = fetchChallenge();
    file.update(current -> TokenRefresher.withClientCredentialsToken(http, login, clock));
  }

  /** Starts a login: discovers the authorization server, and registers with it if necessary. */
  public AuthorizationCodeFlow begin(URI redirect) throws LoginException {
    StoredCredentials login = fetchChallenge();
    return new AuthorizationCodeFlow(
        http, AuthServerMetadata.discover(http, login.challenge()), login, redirect, clock);
  }

  /** Completes a login with the URL that the browser was redirected to, and saves the tokens. */
  public void finish(AuthorizationCodeFlow authorization, URI answer)
      throws LoginException, IOException {
    StoredCredentials granted = authorization.redeem(answer);
    file.update(current -> granted);
  }

  /**
   * Deletes the tokens, and has the authorization server revoke them if it offers that.
   *
   * @return whether there were any tokens
   */
  public boolean logOut(Consumer<String> warnings) throws IOException {
    StoredCredentials login = file.delete();
    StoredCredentials.Registration client = login.client();
    StoredCredentials.Access access = login.access();
    try {
      if (client != null && client.id().equals(http.server().oauth().id())) {
        // Keep the registration, so that the config's secret stays bound to its issuer.
        file.update(none -> none.with(client, null));
      }
      if (client != null
          && access != null
          && !client.revocationEndpoint().isEmpty()
          && !new TokenEndpoint(http, client, clock).revoke(access)) {
        throw new LoginException("it refused");
      }
    } catch (LoginException e) {
      warnings.accept(
          "The authorization server has not revoked the tokens ("
              + e.getMessage()
              + "), so a copy would work until they expire.");
    }
    return access != null;
  }

  /**
   * Sends a request with no token, and returns the stored login with the 401's challenge, which
   * says where the metadata is. With no 401, keeps any challenge that the gateway has saved.
   */
  private StoredCredentials fetchChallenge() throws LoginException {
    Map<String, String> headers = new HashMap<>(http.server().headers());
    headers.putAll(
        Map.of(
            "Content-Type", "application/json", "Accept", "application/json, text/event-stream"));
    PlainHttpClient.Reply reply = http.send("POST", http.server().url(), headers, PROBE);
    StoredCredentials login = file.read();
    return reply.status() == 401
        ? login.with(AuthChallenge.of(reply.header("www-authenticate")))
        : login;
  }
}
