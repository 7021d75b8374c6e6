package io.mcpvisor.internal.oauth;

import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.remote.Challenge;
import io.mcpvisor.internal.remote.Web;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.Message;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** What a person does with one server's login. Every method blocks. */
public final class Account {
  private static final String PROBE =
      Message.of("tools/list", Json.MISSING).withId(Json.of(1)).toString();

  private final Wire wire;
  private final LoginFile file;
  private final Clock clock;

  public Account(
      String name,
      Endpoint.Remote server,
      Home home,
      Web web,
      Clock clock,
      Consumer<String> warnings) {
    this.wire = new Wire(web, server);
    this.file = new LoginFile(home.login(name), wire.resource(), warnings);
    this.clock = clock;
  }

  /** For a client that acts alone. */
  public void logInAlone() throws LoginException, IOException {
    Login asked = challenged();
    file.update(current -> Keeper.grantedAlone(wire, asked, clock));
  }

  /** Finds the authorization server, and becomes its client. */
  public Authorization begin(URI redirect) throws LoginException {
    Login login = challenged();
    return new Authorization(
        wire, Authority.discover(wire, login.challenge()), login, redirect, clock);
  }

  /** Takes the URL to which the browser was sent back, and saves the tokens. */
  public void finish(Authorization authorization, URI answer) throws LoginException, IOException {
    Login granted = authorization.redeem(answer);
    file.update(current -> granted);
  }

  /**
   * Deletes the tokens, and asks their authorization server to take them back if it can.
   *
   * @return whether there were any
   */
  public boolean logOut(Consumer<String> warnings) throws IOException {
    Login login = file.delete();
    Login.Registration client = login.client();
    Login.Access access = login.access();
    try {
      if (client != null && client.id().equals(wire.server().oauth().id())) {
        file.update(
            none -> none.with(client, null)); // The config's secret stays bound to its issuer.
      }
      if (client != null
          && access != null
          && !client.revocationEndpoint().isEmpty()
          && !new TokenEndpoint(wire, client, clock).revoke(access)) {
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

  /** Its 401 says where to look. One that gives none here may have given the gateway one. */
  private Login challenged() throws LoginException {
    Map<String, String> headers = new HashMap<>(wire.server().headers());
    headers.putAll(
        Map.of(
            "Content-Type", "application/json", "Accept", "application/json, text/event-stream"));
    Web.Reply reply = wire.send("POST", wire.server().url(), headers, PROBE);
    Login login = file.read();
    return reply.status() == 401
        ? login.with(Challenge.of(reply.header("www-authenticate")))
        : login;
  }
}
