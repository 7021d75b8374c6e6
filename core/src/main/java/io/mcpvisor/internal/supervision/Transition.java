package io.mcpvisor.internal.supervision;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.link.Cause;
import java.time.Instant;

/** One change of a server's state. */
public record Transition(
    String server, Instant at, ServerState from, ServerState to, Cause cause) {}
