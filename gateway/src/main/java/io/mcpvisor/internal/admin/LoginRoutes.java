package io.mcpvisor.internal.admin;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.oauth.AuthorizationCodeFlow;
import io.mcpvisor.internal.oauth.LoginException;
import io.mcpvisor.internal.oauth.LoginService;
import io.mcpvisor.internal.oauth.OAuthRedirectListener;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/**
 * The control routes with which the dashboard logs in to a remote server. Use this class only on
 * the event loop.
 */
public final class LoginRoutes {
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private final ServerQuery servers;
  private final BiFunction<String, Endpoint.Remote, LoginService> logins;
  private final ActionLog actions;
  private final Executor loop;

  /**
   * For each server, how its last login stands: with a {@code url} to open, {@code done}, or an
   * {@code error}.
   */
  private final Map<String, Json> states = new HashMap<>();

  public LoginRoutes(
      ServerQuery servers,
      BiFunction<String, Endpoint.Remote, LoginService> logins,
      ActionLog actions,
      Executor loop) {
    this.servers = servers;
    this.logins = logins;
    this.actions = actions;
    this.loop = loop;
  }

  public List<ControlRoute> routes() {
    return List.of(
        ControlRoute.decision("login", this::begin),
        new ControlRoute(
            "GET",
            "login-state",
            Grant::mayDecide,
            (exchange, grant) ->
                exchange.respond(
                    200,
                    states.getOrDefault(
                        exchange.query("server"),
                        Json.object("error", "No login is under way.")))));
  }

  private void begin(Exchange exchange, Grant grant) {
    ConfiguredServer server = servers.configuredBy(exchange);
    if (server == null) {
      return;
    }
    if (!(server.definition().endpoint() instanceof Endpoint.Remote remote)
        || remote.hasOwnAuthorization()) {
      exchange.refuse(
          409,
          "This server takes its credentials from its entry in the config. Correct them there.");
      return;
    }
    Json last = states.get(server.name());
    if (last == null || last.has("done") || last.has("error")) {
      states.put(server.name(), Json.EMPTY_OBJECT);
      actions.record(grant, server.name(), "login", "begun a login");
      DaemonThreads.startDeferrable("login", () -> report(server, logIn(server, remote)));
    }
    exchange.respond(200, Json.EMPTY_OBJECT);
  }

  /** Blocks, and returns the last state. */
  private Json logIn(ConfiguredServer server, Endpoint.Remote remote) {
    LoginService login = logins.apply(server.name(), remote);
    try {
      if (remote.oauth().actsAlone()) {
        login.logInWithClientCredentials();
      } else {
        logInWithBrowser(server, login, remote.oauth());
      }
      loop.execute(server::restart);
      return Json.object("done", true);
    } catch (LoginException | IOException e) {
      return Json.object("error", "Cannot log in: " + e.getMessage() + ".");
    } catch (CompletionException e) {
      return Json.object("error", "No answer came in " + Units.duration(TIMEOUT) + ".");
    }
  }

  private void logInWithBrowser(ConfiguredServer server, LoginService login, OAuthClient client)
      throws LoginException, IOException {
    try (OAuthRedirectListener redirect = new OAuthRedirectListener(client)) {
      if (!redirect.listens()) {
        throw new IOException(
            "the gateway cannot listen at "
                + redirect.uri()
                + ". Run "
                + Text.command("login", server.name()));
      }
      AuthorizationCodeFlow authorization = login.begin(redirect.uri());
      CompletableFuture<URI> answer = redirect.await(authorization::isAnsweredBy);
      report(server, Json.object("url", authorization.page().toString()));
      login.finish(authorization, answer.orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS).join());
    }
  }

  private void report(ConfiguredServer server, Json state) {
    loop.execute(() -> states.put(server.name(), state));
  }
}
