package io.mcpvisor.internal.oauth;

import com.nimbusds.oauth2.sdk.AuthorizationCodeGrant;
import com.nimbusds.oauth2.sdk.AuthorizationRequest;
import com.nimbusds.oauth2.sdk.AuthorizationResponse;
import com.nimbusds.oauth2.sdk.ErrorObject;
import com.nimbusds.oauth2.sdk.ParseException;
import com.nimbusds.oauth2.sdk.ResponseType;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.id.State;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import com.nimbusds.oauth2.sdk.util.URLUtils;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.remote.Web;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Clock;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One visit of a person to an authorization server: the code flow, with PKCE. */
public final class Authorization {
  private static final String OFFLINE = "offline_access";

  private final State state = new State();
  private final CodeVerifier verifier = new CodeVerifier();
  private final Wire wire;
  private final Authority authority;
  private final Login login;
  private final URI redirect;
  private final Clock clock;
  private final Login.Registration client;
  private final URI page;

  /** Blocks. */
  Authorization(Wire wire, Authority authority, Login earlier, URI redirect, Clock clock)
      throws LoginException {
    this.wire = wire;
    this.authority = authority;
    this.login = earlier.withScopes(authority.scopesFor(wire, earlier));
    this.redirect = redirect;
    this.clock = clock;
    String endpoint = authority.endpoint("authorization_endpoint", wire);
    if (endpoint.isEmpty()) {
      throw new LoginException(
          "its authorization server has no page for people. Set \"grant\": \"client_credentials\" in its \"oauth\"");
    } else if (!authority.listOf("code_challenge_methods_supported").contains("S256")) {
      throw new LoginException(
          "its authorization server does not offer PKCE with S256, without which a login could be stolen. Tell whoever runs it");
    }
    boolean offersRefresh =
        authority.listOf("scopes_supported").contains(OFFLINE) && !login.scopes().isEmpty();
    List<String> scopes = login.withScopes(offersRefresh ? List.of(OFFLINE) : List.of()).scopes();
    this.client = register(scopes);
    this.page =
        new AuthorizationRequest.Builder(ResponseType.CODE, new ClientID(client.id()))
            .endpointURI(URI.create(endpoint))
            .redirectionURI(redirect)
            .state(state)
            .codeChallenge(verifier, CodeChallengeMethod.S256)
            .scope(scopes.isEmpty() ? null : Scope.parse(scopes))
            .customParameter("resource", authority.resource())
            .build()
            .toURI();
  }

  /** Where the person must go. */
  public URI page() {
    return page;
  }

  /** Whether a URL is the answer to this visit. Any other is to be ignored. */
  public boolean isAnsweredBy(URI answer) {
    return List.of(state.getValue()).equals(parameters(answer).get("state"));
  }

  Login redeem(URI answer) throws LoginException {
    // Before all else: an answer from another issuer is not to be used, nor even shown.
    List<String> issuer = parameters(answer).get("iss");
    boolean mustNameItself =
        authority.metadata().get("authorization_response_iss_parameter_supported").isTrue();
    if (issuer == null ? mustNameItself : !issuer.equals(List.of(authority.issuer()))) {
      throw new LoginException(
          "the answer does not come from its authorization server "
              + Text.quoted(authority.issuer())
              + ". Tell whoever runs the server");
    }
    try {
      AuthorizationResponse response = AuthorizationResponse.parse(redirect, parameters(answer));
      if (!response.indicatesSuccess()) {
        ErrorObject error = response.toErrorResponse().getErrorObject();
        throw new LoginException(
            "its authorization server said "
                + error.getCode()
                + (error.getDescription() == null
                    ? ""
                    : " (" + Text.shorten(error.getDescription(), 300) + ")"));
      } else if (response.toSuccessResponse().getAuthorizationCode() == null) {
        throw new ParseException("");
      }
      AuthorizationCodeGrant grant =
          new AuthorizationCodeGrant(
              response.toSuccessResponse().getAuthorizationCode(), redirect, verifier);
      return login.with(
          client, new TokenEndpoint(wire, client, clock).request(grant, List.of(), ""));
    } catch (ParseException e) {
      throw new LoginException("the answer has no code. Try again, and paste the whole address");
    }
  }

  /** In the order that the protocol prefers. */
  private Login.Registration register(List<String> scopes) throws LoginException {
    OAuthClient configured = wire.server().oauth();
    String endpoint = authority.endpoint("registration_endpoint", wire);
    if (!configured.id().isEmpty()) {
      return authority.preRegistered(wire, login);
    } else if (!configured.metadataUrl().isEmpty()
        && authority.metadata().get("client_id_metadata_document_supported").isTrue()) {
      return authority.registration(wire, configured.metadataUrl(), "", TokenEndpoint.NONE);
    } else if (endpoint.isEmpty()) {
      throw new LoginException(
          "its authorization server lets no client register itself. Register one there, and put its \"clientId\" in the entry's \"oauth\"");
    }
    return registerDynamically(endpoint, scopes);
  }

  /** Anew for each login: an old client may have expired, and only the browser would be told. */
  private Login.Registration registerDynamically(String endpoint, List<String> scopes)
      throws LoginException {
    List<String> offered = authority.listOf("token_endpoint_auth_methods_supported");
    String method =
        Stream.of(TokenEndpoint.NONE, TokenEndpoint.BASIC, TokenEndpoint.POST)
            .filter(offered::contains)
            .findFirst()
            .orElse(TokenEndpoint.NONE);
    Json request =
        Json.object("client_name", "mcpvisor")
            .with("application_type", Wire.isLoopback(redirect) ? "native" : "web")
            .with("redirect_uris", List.of(redirect.toString()))
            .with("grant_types", List.of("authorization_code", "refresh_token"))
            .with("response_types", List.of("code"))
            .with("token_endpoint_auth_method", method)
            .with("scope", scopes.isEmpty() ? null : String.join(" ", scopes));
    Web.Reply reply =
        wire.send(
            "POST",
            URI.create(endpoint),
            Map.of("Content-Type", "application/json"),
            request.toString());
    Json registered = Wire.json(reply);
    if (reply.status() / 100 != 2 || registered.get("client_id").text().isBlank()) {
      throw new LoginException(
          "it did not let mcpvisor register: "
              + Text.shorten(Wire.errorIn(reply), 300)
              + ". It may want a \"clientId\" in the entry's \"oauth\", or a key in its \"headers\"");
    }
    String granted = registered.get("token_endpoint_auth_method").text();
    return authority.registration(
        wire,
        registered.get("client_id").text(),
        registered.get("client_secret").text(),
        !granted.isEmpty() ? granted : offered.isEmpty() ? TokenEndpoint.BASIC : method);
  }

  private static Map<String, List<String>> parameters(URI answer) {
    return URLUtils.parseParameters(answer.getRawQuery());
  }
}
