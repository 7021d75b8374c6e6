package io.mcpvisor.internal.process;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/**
 * Trees as far as the JDK alone sees them: the descendants that a root has while it lives. A
 * process whose parent died before we looked is lost, and nothing is ended if we are killed.
 */
final class PortableProcessTrees implements ProcessTrees {
  @Override
  public ProcessTree start(ProcessBuilder command, boolean keepChildren) throws IOException {
    Process root = command.start();
    Set<ProcessHandle> seen = new HashSet<>(Set.of(root.toHandle()));
    return new ProcessTree() {
      @Override
      public Process root() {
        return root;
      }

      @Override
      public boolean isAlive() {
        return !living().isEmpty();
      }

      /** The JDK cannot tell. */
      @Override
      public long memory() {
        return 0;
      }

      @Override
      public void terminate() {
        living().forEach(ProcessHandle::destroy);
      }

      @Override
      public void kill() {
        living().forEach(ProcessHandle::destroyForcibly);
      }

      @Override
      public void release() {}

      private Set<ProcessHandle> living() {
        seen.removeIf(process -> !process.isAlive());
        if (!keepChildren) {
          seen.addAll(seen.stream().flatMap(ProcessHandle::descendants).toList());
        }
        return seen;
      }
    };
  }

  @Override
  public void close() {}
}
