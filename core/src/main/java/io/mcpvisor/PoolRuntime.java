package io.mcpvisor;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Settings;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;

/** What all sessions of one pool share: the servers, and the threads on which users' code runs. */
final class PoolRuntime {
  final Pool pool;

  /** After the pool has closed, a task runs on the submitting thread, so every future completes. */
  final ExecutorService threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          5,
          SECONDS,
          new SynchronousQueue<>(),
          task -> DaemonThreads.create("callbacks", task),
          (task, closed) -> task.run());

  final CallPipeline pipeline;

  /**
   * The processes of closed sessions that have yet to exit. A successor may need their lock or
   * their port.
   */
  final Map<Endpoint, CompletableFuture<Void>> exiting = new ConcurrentHashMap<>();

  private final Logger logger = System.getLogger("io.mcpvisor");

  /** The application's log handlers may block, and {@link #log} runs under a supervisor's lock. */
  private final CallbackQueue logQueue;

  PoolRuntime(Settings limits) {
    pool = new Pool(limits, System.getenv());
    pipeline = new CallPipeline(pool.memory().replies(), pool.clock());
    logQueue = new CallbackQueue(threads, pool.clock(), handlerFailure -> {});
  }

  CallbackQueue newCallbackQueue() {
    return new CallbackQueue(
        threads, pool.clock(), problem -> logger.log(Level.WARNING, "A listener threw", problem));
  }

  void log(Level level, String server, String text) {
    if (logger.isLoggable(level)) {
      logQueue.offer(() -> logger.log(level, "[" + server + "] " + text));
    }
  }

  /**
   * Runs an operation so that it never throws, and its future fails with the exception itself, not
   * with a wrapper.
   */
  static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> operation) {
    CompletableFuture<T> result = new CompletableFuture<>();
    try {
      CompletableFuture<T> inner = operation.get();
      inner.whenComplete(
          (value, problem) -> {
            if (problem == null) {
              result.complete(value);
            } else {
              result.completeExceptionally(
                  problem instanceof CompletionException
                      ? requireNonNullElse(problem.getCause(), problem)
                      : problem);
            }
          });
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
    }
    return result;
  }

  /** Completes when {@code future} does or the time is up, and never on a supervisor's thread. */
  CompletableFuture<Void> within(Duration limit, CompletableFuture<?> future) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    Clock.Timer timer =
        pool.clock().schedule(limit.toMillis(), () -> threads.execute(() -> done.complete(null)));
    future.whenCompleteAsync(
        (value, problem) -> {
          timer.cancel();
          done.complete(null);
        },
        threads);
    return done;
  }

  /** Waits for a future. An interrupt cancels the future, and so the call at the server. */
  static <T> T await(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      future.cancel(false);
      Thread.currentThread().interrupt();
      throw new CancellationException("The thread was interrupted while it waited for a server.");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException problem) {
        problem.fillInStackTrace(); // Its own trace shows only our threads.
        throw problem;
      }
      throw new IllegalStateException(e.getCause());
    }
  }
}
