package io.mcpvisor.internal.supervision;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.link.Cause;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A server at one moment.
 *
 * @param since when it entered this state
 * @param nextAttempt when it will be started again; null if never, or if a start is under way
 */
public record Status(
    String name,
    ServerState state,
    Instant since,
    @Nullable Long pid,
    int restarts,
    @Nullable Incident lastFailure,
    boolean attempting,
    @Nullable Instant nextAttempt) {

  /** Something that went wrong, and when. */
  public record Incident(Instant at, Cause cause) {}

  /** Whether it is up or on its way up, so that waiting for it makes sense. */
  public boolean isExpected() {
    return state == ServerState.READY || attempting;
  }
}
