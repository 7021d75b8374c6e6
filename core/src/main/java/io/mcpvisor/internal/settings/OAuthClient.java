package io.mcpvisor.internal.settings;

import java.util.List;

/**
 * What a user has said of how to log in to a server. Each text is empty if it is to be found out.
 *
 * @param metadataUrl that of a client ID metadata document
 * @param issuer the only authorization server that may get this client's credentials
 * @param actsAlone whether it uses the client credentials grant, with no person
 */
public record OAuthClient(
    String id,
    String secret,
    String metadataUrl,
    List<String> scopes,
    String redirectUri,
    String issuer,
    boolean actsAlone) {
  public static final OAuthClient UNKNOWN = new OAuthClient("", "", "", List.of(), "", "", false);
}
