package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.supervision.Status;
import io.mcpvisor.internal.wire.Message;
import org.jspecify.annotations.Nullable;

/** What the program around a dispatcher adds to it. */
public interface Venue {
  /** For one that has no commands and keeps no records. */
  Venue BARE = new Venue() {};

  /** A sentence on what a person can do for a server that is down; empty if there is nothing. */
  default String cure(Status server) {
    return "";
  }

  /** The error for a request that must not be served; null if it may. */
  default @Nullable Message refusal(Client client, Message request) {
    return null;
  }

  default void called(CallRecord call) {}
}
