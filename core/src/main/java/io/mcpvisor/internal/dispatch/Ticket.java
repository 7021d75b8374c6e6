package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Revision;
import java.time.Instant;
import java.util.UUID;

/** All that must be known of a session to take it up again. Its id carries this, signed. */
public record Ticket(
    UUID key, Instant openedAt, Revision revision, Json capabilities, Holder holder) {
  /** For a session that has no id. */
  public static Ticket unsigned(
      Instant openedAt, Revision revision, Json capabilities, Holder holder) {
    return new Ticket(new UUID(0, 0), openedAt, revision, capabilities, holder);
  }
}
