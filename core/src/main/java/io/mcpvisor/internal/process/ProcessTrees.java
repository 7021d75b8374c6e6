package io.mcpvisor.internal.process;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The seam between mcpvisor and the way an operating system groups and ends processes. */
public interface ProcessTrees extends AutoCloseable {
  static ProcessTrees ofThisSystem() {
    return Platform.isWindows()
        ? new PortableProcessTrees()
        : new UnixProcessTrees(ProcessTable.ofThisSystem(), System.getenv());
  }

  /** Blocks until the servers of a mcpvisor process that was killed have been ended for it. */
  static void awaitCleanUpAfter(long pid) {
    Watchdog.awaitOthers(ProcessTable.MARKER + "=" + pid + "-");
  }

  /** A command that belongs to no tree and no terminal, so that it outlives whoever started us. */
  static ProcessBuilder detached(List<String> command, Map<String, String> environment) {
    List<String> words =
        new ArrayList<>(
            Platform.isWindows() ? List.of() : UnixProcessTrees.newSessionCommand(environment));
    words.addAll(command);
    ProcessBuilder builder = new ProcessBuilder(words);
    Inheritance.set(builder, environment);
    builder.environment().remove(ProcessTable.MARKER);
    return builder;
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
