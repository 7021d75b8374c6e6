package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.settings.ServerDefinition;

/** What one server offered when it was trusted. Thread-safe, and never blocks. */
public interface Pins {
  Pins NONE = new Pins() {};

  /** Gives each server its pins. */
  interface Source {
    Source NONE = (server, attached) -> Pins.NONE;

    /** May block if the server is attached. */
    Pins of(ServerDefinition server, boolean attached);
  }

  /**
   * Notes what a running process has said. A catalog from anywhere else may be stale. {@code
   * process} is any object that stands for it.
   */
  default void observe(Object process, ServerDefinition server, Catalog offered) {}

  /**
   * Notes that a process has ended. What it has offered stays pending until another lists its
   * tools.
   */
  default void forget(Object process) {}

  /** Returns the catalog without what is new or changed, if the setting {@code pin} is on. */
  default Catalog review(ServerDefinition server, Catalog offered) {
    return offered;
  }

  /** Returns the instructions that a client may see, if the server gives these. */
  default String review(ServerDefinition server, String instructions) {
    return instructions;
  }
}
