package io.mcpvisor.internal.oauth;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.transport.http.AuthChallenge;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is stored about one server's login.
 *
 * @param server the server's URL. The token is never sent to another URL.
 * @param challenge the server's latest challenge
 * @param scopes every scope requested so far. The next login requests them again.
 */
record StoredCredentials(
    String server,
    AuthChallenge challenge,
    List<String> scopes,
    @Nullable Registration client,
    @Nullable Access access) {
  /** Stops a server that keeps asking for more scopes from filling the disk. */
  private static final int MAX_SCOPES = 200;

  /**
   * Our registration as a client of one authorization server.
   *
   * @param secret empty if there is none, or if the secret is in the config
   * @param method how the client authenticates at the token endpoint
   */
  record Registration(
      String issuer,
      String resource,
      String tokenEndpoint,
      String revocationEndpoint,
      String id,
      String secret,
      String method) {}

  /**
   * The tokens that a token endpoint issued.
   *
   * @param refreshToken empty if there is none
   * @param renewAt when to renew the access token, shortly before it expires
   */
  record Access(String token, String refreshToken, Instant renewAt, Instant expiresAt) {}

  static StoredCredentials none(String server) {
    return new StoredCredentials(server, AuthChallenge.NONE, List.of(), null, null);
  }

  StoredCredentials with(AuthChallenge asked) {
    return new StoredCredentials(server, asked, scopes, client, access).withScopes(asked.scopes());
  }

  StoredCredentials withScopes(List<String> more) {
    return new StoredCredentials(
        server,
        challenge,
        Stream.concat(scopes.stream(), more.stream()).distinct().limit(MAX_SCOPES).toList(),
        client,
        access);
  }

  StoredCredentials with(@Nullable Registration registration, @Nullable Access granted) {
    return new StoredCredentials(server, challenge, scopes, registration, granted);
  }

  boolean hasSecrets() {
    return access != null || (client != null && !client.secret.isEmpty());
  }

  @Nullable String token() {
    return access == null ? null : access.token;
  }

  Json toJson() {
    return Json.object("server", server)
        .with(
            "challenge",
            Json.object("scope", challenge.scope()).with("metadata", challenge.metadata()))
        .with("scopes", scopes)
        .with(
            "client",
            client == null
                ? null
                : Json.object("issuer", client.issuer)
                    .with("resource", client.resource)
                    .with("tokenEndpoint", client.tokenEndpoint)
                    .with("revocationEndpoint", client.revocationEndpoint)
                    .with("id", client.id)
                    .with("secret", client.secret)
                    .with("method", client.method))
        .with(
            "access",
            access == null
                ? null
                : Json.object("token", access.token)
                    .with("refreshToken", access.refreshToken)
                    .with("renewAt", access.renewAt.getEpochSecond())
                    .with("expiresAt", access.expiresAt.getEpochSecond()));
  }

  static StoredCredentials fromJson(Json json) {
    Json client = json.get("client");
    Json access = json.get("access");
    return new StoredCredentials(
        json.get("server").text(),
        new AuthChallenge(
            "",
            json.get("challenge").get("scope").text(),
            json.get("challenge").get("metadata").text()),
        json.get("scopes").items().stream().map(Json::text).toList(),
        !client.isObject()
            ? null
            : new Registration(
                client.get("issuer").text(),
                client.get("resource").text(),
                client.get("tokenEndpoint").text(),
                client.get("revocationEndpoint").text(),
                client.get("id").text(),
                client.get("secret").text(),
                client.get("method").text()),
        !access.isObject()
            ? null
            : new Access(
                access.get("token").text(),
                access.get("refreshToken").text(),
                timeOf(access.get("renewAt")),
                timeOf(access.get("expiresAt"))));
  }

  private static Instant timeOf(Json seconds) {
    return Instant.ofEpochSecond(
        Math.max(0, Math.min(seconds.asLong(0), Instant.MAX.getEpochSecond())));
  }
}
