package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Revision;
import java.time.Instant;
import java.util.UUID;

/** All that must be known of a session to take it up again. Its id carries this, signed. */
public record Ticket(UUID key, Instant openedAt, Revision revision, Json capabilities) {}
