package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Revision;
import java.time.Instant;
import java.util.UUID;

/**
 * Everything that is needed to restore a session. The session's id carries these claims, signed.
 */
public record SessionClaims(
    UUID key,
    Instant openedAt,
    Revision revision,
    Json capabilities,
    Principal principal,
    String clientName) {
  public static final int MAX_CLIENT_NAME = 100;

  private static final UUID NO_KEY = new UUID(0, 0);

  /** Returns the claims of a session that has no id. */
  public static SessionClaims unsigned(
      Instant openedAt, Revision revision, Json capabilities, Principal principal) {
    return new SessionClaims(NO_KEY, openedAt, revision, capabilities, principal, "");
  }

  public boolean isSigned() {
    return !key.equals(NO_KEY);
  }
}
