package io.mcpvisor.internal.transport.http;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.transport.Transport;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Connects to remote servers. Thread-safe. */
public final class RemoteLauncher implements Transport.Launcher, AutoCloseable {
  private static final long THREAD_RETRY_MILLIS = 250;

  final Map<String, String> environment;
  final MemoryBudgets memory;
  final Clock clock;

  /** Runs each open request on its own thread, so that tasks can use blocking code. */
  private final ExecutorService threads;

  @GuardedBy("this")
  private @Nullable TrustStores trustStores;

  public RemoteLauncher(Map<String, String> environment, MemoryBudgets memory, Clock clock) {
    this(environment, memory, clock, task -> DaemonThreads.create("remote", task));
  }

  RemoteLauncher(
      Map<String, String> environment, MemoryBudgets memory, Clock clock, ThreadFactory factory) {
    this.environment = environment;
    this.memory = memory;
    this.clock = clock;
    this.threads =
        new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 20, SECONDS, new SynchronousQueue<>(), factory);
  }

  public Clock clock() {
    return clock;
  }

  @Override
  public Transport launch(ServerDefinition server, Transport.Listener events) {
    return launch(server, Credentials.NONE, events);
  }

  public Transport launch(
      ServerDefinition server, Credentials credentials, Transport.Listener events) {
    return new HttpTransport(server, this, credentials, events);
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      boolean unused = threads.awaitTermination(1, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Runs a task on its own thread, or throws if the system has no thread to give. */
  void execute(Runnable task) throws NotSentException {
    try {
      threads.execute(task);
    } catch (OutOfMemoryError | RejectedExecutionException e) {
      throw NotSentException.noThread(e);
    }
  }

  /** Runs a task on its own thread, as soon as the system has one to give. */
  void executeWhenPossible(Runnable task) {
    try {
      execute(task);
    } catch (NotSentException e) {
      if (!threads.isShutdown()) {
        clock.schedule(THREAD_RETRY_MILLIS, () -> executeWhenPossible(task));
      }
    }
  }

  /** Creates the stores on first use, so that TLS is loaded only for an HTTPS server. */
  synchronized TrustStores trustStores() {
    if (trustStores == null) {
      trustStores = new TrustStores(this);
    }
    return trustStores;
  }
}
