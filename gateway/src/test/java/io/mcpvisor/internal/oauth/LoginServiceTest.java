package io.mcpvisor.internal.oauth;

import static io.mcpvisor.internal.oauth.MockAuthServer.ISSUER_METADATA;
import static io.mcpvisor.internal.oauth.MockAuthServer.RESOURCE_METADATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.storage.Home;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoginServiceTest {
  private static final OAuthClient CONFIGURED =
      new OAuthClient("mine", "s3cret", "", List.of(), "", "", false);

  @AutoClose private final MockAuthServer server = new MockAuthServer();

  /** No request goes here: the tests play the browser's part. */
  private final URI redirect = URI.create(server.origin + "/callback");

  private final List<String> warnings = new ArrayList<>();
  @TempDir Path folder;

  private LoginService service(OAuthClient oauth) {
    OAuthHttpClient http = server.client(oauth);
    return new LoginService(
        "docs",
        http.server(),
        new Home(folder),
        SecretStore.of(new Home(folder, folder.resolve("shared")), Map.of()).encryption(),
        http.web(),
        server.clock,
        warnings::add);
  }

  private static Map<String, String> pageParameters(AuthorizationCodeFlow flow) {
    return MockAuthServer.parameters(flow.page().getRawQuery());
  }

  private URI answer(AuthorizationCodeFlow flow, String query) {
    return URI.create(redirect + "?state=" + pageParameters(flow).get("state") + "&" + query);
  }

  /** Logs in with a redirect that has this query, and returns the login page's parameters. */
  private Map<String, String> logIn(OAuthClient oauth, String query) throws Exception {
    LoginService service = service(oauth);
    AuthorizationCodeFlow flow = service.begin(redirect);
    service.finish(flow, answer(flow, query));
    return pageParameters(flow);
  }

  private StoredCredentials stored() throws IOException {
    return StoredCredentials.fromJson(new Home(folder).login("docs").read());
  }

  @Test
  void aLoginRegistersUsesPkceAndSavesTheTokens() throws Exception {
    Map<String, String> page = logIn(OAuthClient.UNKNOWN, "code=abc");
    Map<String, String> form = server.onlyRequestTo("/auth/token").form();
    Map<String, String> common =
        Map.of(
            "client_id",
            "registered",
            "resource",
            server.origin + "/mcp",
            "redirect_uri",
            redirect.toString());
    byte[] digest =
        MessageDigest.getInstance("SHA-256").digest(form.get("code_verifier").getBytes(UTF_8));
    assertThat(server.onlyRequestTo("/auth/register").body())
        .contains(redirect.toString(), "\"native\"");
    assertThat(page)
        .containsAllEntriesOf(common)
        .containsEntry("code_challenge_method", "S256")
        .containsEntry(
            "code_challenge", Base64.getUrlEncoder().withoutPadding().encodeToString(digest));
    assertThat(form).containsAllEntriesOf(common).containsEntry("code", "abc");
    assertThat(stored().token()).isEqualTo("new-access");
    assertThat(stored().access().refreshToken()).isEqualTo("new-refresh");
  }

  @Test
  void aRedirectAnswersOnlyTheFlowWhoseStateItHas() throws Exception {
    AuthorizationCodeFlow flow = service(OAuthClient.UNKNOWN).begin(redirect);
    AuthorizationCodeFlow other = service(OAuthClient.UNKNOWN).begin(redirect);
    assertThat(flow.isAnsweredBy(answer(flow, "code=abc"))).isTrue();
    assertThat(flow.isAnsweredBy(answer(other, "code=abc"))).isFalse();
    assertThat(flow.isAnsweredBy(redirect)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "code=abc&iss=other, does not come from",
    "error=access_denied&iss=other, does not come from",
    "error=access_denied&error_description=No, access_denied (No)",
    "other=1, has no code"
  })
  void aBadRedirectFailsWithoutATokenRequest(String query, String message) {
    assertThatThrownBy(() -> logIn(OAuthClient.UNKNOWN, query)).hasMessageContaining(message);
    assertThat(server.requestsTo("/auth/token")).isEmpty();
  }

  @Test
  void anIssuerThatPromisesToNameItselfMustDoSo() throws Exception {
    server.set(ISSUER_METADATA, "authorization_response_iss_parameter_supported", true);
    assertThatThrownBy(() -> logIn(OAuthClient.UNKNOWN, "code=abc"))
        .hasMessageContaining("does not come from");
    logIn(OAuthClient.UNKNOWN, "code=abc&iss=" + server.origin + "/auth");
    assertThat(stored().token()).isEqualTo("new-access");
  }

  @ParameterizedTest
  @CsvSource({
    "code_challenge_methods_supported, PKCE",
    "authorization_endpoint, client_credentials",
    "registration_endpoint, clientId"
  })
  void anAuthorizationServerThatLacksAFeatureIsRefusedWithAHint(String member, String hint) {
    server.set(ISSUER_METADATA, member, null);
    assertThatThrownBy(() -> service(OAuthClient.UNKNOWN).begin(redirect))
        .hasMessageContaining(hint);
  }

  @Test
  void aConfiguredClientIsNotRegisteredAndItsSecretIsNotSaved() throws Exception {
    logIn(CONFIGURED, "code=abc");
    assertThat(server.requestsTo("/auth/register")).isEmpty();
    assertThat(server.onlyRequestTo("/auth/token").headers().getFirst("authorization"))
        .isEqualTo("Basic " + Base64.getEncoder().encodeToString("mine:s3cret".getBytes(UTF_8)));
    assertThat(stored().toJson().toString()).doesNotContain("s3cret");
  }

  @Test
  void theSecretGoesInTheFormIfOnlyThatIsOffered() throws Exception {
    server.set(
        ISSUER_METADATA, "token_endpoint_auth_methods_supported", List.of("client_secret_post"));
    logIn(CONFIGURED, "code=abc");
    assertThat(server.onlyRequestTo("/auth/token").form()).containsEntry("client_secret", "s3cret");
  }

  @Test
  void aConfiguredClientStaysBoundToItsIssuerEvenAfterALogout() throws Exception {
    logIn(CONFIGURED, "code=abc");
    service(CONFIGURED).logOut(warnings::add);
    server.set(RESOURCE_METADATA, "authorization_servers", List.of(server.origin + "/other"));
    server.set(ISSUER_METADATA, "issuer", server.origin + "/other");
    server.move(ISSUER_METADATA, "/.well-known/oauth-authorization-server/other");
    assertThatThrownBy(() -> service(CONFIGURED).begin(redirect))
        .hasMessageContaining("\"clientId\" is for");
  }

  @ParameterizedTest
  @CsvSource({"true, /client.json", "false, registered"})
  void aMetadataUrlIsTheClientIdOnlyWhereThatIsSupported(boolean supported, String id)
      throws Exception {
    server.set(ISSUER_METADATA, "client_id_metadata_document_supported", supported);
    OAuthClient hosted =
        new OAuthClient("", "", server.origin + "/client.json", List.of(), "", "", false);
    assertThat(pageParameters(service(hosted).begin(redirect)).get("client_id")).endsWith(id);
  }

  @ParameterizedTest
  @CsvSource({"'', '', listed", "mine, '', mine", "'', asked, asked", "mine, asked, asked mine"})
  void configuredAndChallengedScopesReplaceTheServersList(
      String configured, String challenged, String requested) throws Exception {
    server.set(RESOURCE_METADATA, "scopes_supported", List.of("listed"));
    server.respond(
        "/mcp", 401, Json.MISSING, "www-authenticate", "Bearer scope=\"" + challenged + "\"");
    List<String> scopes = configured.isEmpty() ? List.of() : List.of(configured);
    OAuthClient oauth = new OAuthClient("", "", "", scopes, "", "", false);
    assertThat(pageParameters(service(oauth).begin(redirect))).containsEntry("scope", requested);
  }

  @Test
  void aLogoutRevokesTheRefreshTokenAndDeletesTheFile() throws Exception {
    logIn(OAuthClient.UNKNOWN, "code=abc");
    assertThat(service(OAuthClient.UNKNOWN).logOut(warnings::add)).isTrue();
    assertThat(service(OAuthClient.UNKNOWN).logOut(warnings::add)).isFalse();
    assertThat(server.onlyRequestTo("/auth/revoke").form()).containsEntry("token", "new-refresh");
    assertThat(new Home(folder).login("docs").path()).doesNotExist();
    assertThat(warnings).isEmpty();
  }

  @Test
  void aLogoutThatCannotRevokeWarnsAndStillDeletes() throws Exception {
    logIn(OAuthClient.UNKNOWN, "code=abc");
    server.respond("/auth/revoke", 503, Json.MISSING);
    service(OAuthClient.UNKNOWN).logOut(warnings::add);
    assertThat(stored().token()).isNull();
    assertThat(warnings).singleElement().asString().contains("has not revoked");
  }
}
