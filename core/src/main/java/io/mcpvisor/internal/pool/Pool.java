package io.mcpvisor.internal.pool;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.remote.RemoteLauncher;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.stdio.StdioLauncher;
import io.mcpvisor.internal.supervision.Observer;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.time.SystemClock;
import io.mcpvisor.internal.wire.Memory;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** Supervisors, and the clock, the memory and the process control that they share. Thread-safe. */
public final class Pool {
  private final SystemClock clock = new SystemClock();
  private final Memory memory = Memory.belowHeap();
  private final StdioLauncher stdio;
  private final RemoteLauncher remote;
  private final Observer observer;

  // Guarded by this.
  private final Set<Supervisor> supervisors = new LinkedHashSet<>();

  /**
   * Starts nothing yet.
   *
   * @param environment what servers inherit
   */
  public Pool(Settings limits, Map<String, String> environment, Observer observer) {
    this.stdio = new StdioLauncher(ProcessTrees.ofThisSystem(), environment, memory, limits);
    this.remote = new RemoteLauncher(environment, memory, clock);
    this.observer = observer;
  }

  public Memory memory() {
    return memory;
  }

  /** Adds an idle server, with what an earlier run knew of it. */
  public synchronized Supervisor add(ServerDefinition server, Catalog saved) {
    Supervisor supervisor =
        new Supervisor(
            server,
            saved,
            server.isRemote() ? remote : stdio,
            clock,
            new SplittableRandom(),
            observer);
    supervisors.add(supervisor);
    return supervisor;
  }

  /** Stops every server at once, and returns when their processes are gone. */
  public void close(String why) {
    List<Supervisor> all;
    synchronized (this) {
      all = List.copyOf(supervisors);
    }
    long patience =
        all.stream()
            .mapToLong(s -> s.definition().settings().millis(Setting.STOP_TIMEOUT))
            .max()
            .orElse(0);
    // A process that not even SIGKILL ends must not keep us from ending.
    CompletableFuture<?> gone =
        CompletableFuture.allOf(
            all.stream().map(s -> s.close(why)).toArray(CompletableFuture<?>[]::new));
    clock.schedule(2 * patience + 1000, () -> gone.complete(null));
    gone.join();
    stdio.close();
    remote.close();
    clock.close();
  }
}
