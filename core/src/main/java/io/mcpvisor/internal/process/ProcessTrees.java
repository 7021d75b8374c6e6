package io.mcpvisor.internal.process;

import java.io.IOException;

/** The seam between mcpvisor and the way an operating system groups and ends processes. */
public interface ProcessTrees extends AutoCloseable {
  static ProcessTrees ofThisSystem() {
    return CommandLookup.WINDOWS
        ? new PortableProcessTrees()
        : new UnixProcessTrees(ProcessTable.ofThisSystem(), System.getenv());
  }

  /** Blocks until the servers of a mcpvisor process that was killed have been ended for it. */
  static void awaitCleanUpAfter(long pid) {
    Watchdog.awaitOthers(ProcessTable.MARKER + "=" + pid + "-");
  }

  /**
   * Starts a command whose first word is an absolute path. Blocks.
   *
   * @param keepChildren whether the tree is its root alone
   */
  ProcessTree start(ProcessBuilder command, boolean keepChildren) throws IOException;

  @Override
  void close();
}
