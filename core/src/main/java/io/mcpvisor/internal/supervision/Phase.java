package io.mcpvisor.internal.supervision;

import java.util.Set;

/**
 * What a supervisor is doing. A phase says more than the {@link io.mcpvisor.ServerState} that users
 * see: a {@code failed} server, for example, may be backing off, starting, or given up.
 */
enum Phase {
  /** The settings turn the server off. */
  DISABLED,
  /** The server's definition has an error. */
  INVALID,
  /** No process is wanted. The next call starts one. */
  IDLE,
  /** A start was asked for, and waits for the server's {@code Retry-After} to pass. */
  POSTPONED,
  /** A process is starting, or will start as soon as the one before it is gone. */
  STARTING,
  /** Calls are sent. */
  READY,
  /** The process has missed its probes. New calls wait. */
  UNRESPONSIVE,
  /** The server has failed, and a timer will start it again. */
  BACKING_OFF,
  /** The server has failed, and only a restart or new settings will start it again. */
  GIVEN_UP,
  /** The server has refused our credentials, and only a restart will try again. */
  NEEDS_AUTH,
  /** The supervisor will close as soon as no call runs. It starts no other process. */
  DRAINING,
  /** The supervisor has closed for good. Its last process may still be exiting. */
  CLOSED;

  /** Returns the phases that may follow this one. {@link PhaseTracker} refuses any other. */
  Set<Phase> successors() {
    return switch (this) {
      case DISABLED, INVALID -> Set.of(CLOSED);
      case IDLE -> Set.of(POSTPONED, STARTING, CLOSED);
      case POSTPONED -> Set.of(IDLE, POSTPONED, STARTING, CLOSED);
      case STARTING -> Set.of(IDLE, STARTING, READY, BACKING_OFF, GIVEN_UP, NEEDS_AUTH, CLOSED);
      case READY ->
          Set.of(IDLE, STARTING, UNRESPONSIVE, BACKING_OFF, GIVEN_UP, NEEDS_AUTH, DRAINING, CLOSED);
      case UNRESPONSIVE ->
          Set.of(IDLE, STARTING, READY, BACKING_OFF, GIVEN_UP, NEEDS_AUTH, DRAINING, CLOSED);
      case BACKING_OFF -> Set.of(IDLE, STARTING, CLOSED);
      case GIVEN_UP, NEEDS_AUTH -> Set.of(STARTING, CLOSED);
      case DRAINING -> Set.of(DRAINING, CLOSED);
      case CLOSED -> Set.of();
    };
  }

  /** Returns whether the supervisor is closed, or will close without starting another process. */
  boolean isClosing() {
    return this == DRAINING || this == CLOSED;
  }

  /** Returns whether the server has a process that is meant to stay, or will get one unasked. */
  boolean wantsProcess() {
    return this == STARTING || this == READY || this == UNRESPONSIVE || this == BACKING_OFF;
  }
}
