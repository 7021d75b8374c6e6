package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.supervision.Status;

/** What the program around a dispatcher adds to it. */
public interface Venue {
  /** For one that has no commands and keeps no records. */
  Venue BARE = new Venue() {};

  /** A sentence on what a person can do for a server that is down; empty if there is nothing. */
  default String cure(Status server) {
    return "";
  }

  default void called(CallRecord call) {}
}
