package io.mcpvisor.internal.process;

/** A process that we started, with its descendants. Every method may block briefly. */
public interface ProcessTree {
  Process root();

  /** Whether any of its processes still runs. */
  boolean isAlive();

  /** The resident memory of all its processes, in bytes. */
  long memory();

  /** Asks every process to end. */
  void terminate();

  void kill();

  /** Forgets the tree, once it is gone. */
  void release();
}
