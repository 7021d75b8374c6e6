package io.mcpvisor.internal.cli.control;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.gateway.Gateway;
import io.mcpvisor.internal.gateway.GatewayOptions;
import io.mcpvisor.internal.gateway.StartException;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.storage.RestartMarker;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs a gateway in this process, until a signal or {@code mcpvisor stop} ends it, or until it
 * hands over to the next gateway.
 */
public final class GatewayProcess {

  /** In a restart, how long the servers have to stop after the calls have been drained. */
  private static final Duration LONGEST_CLOSE = Duration.ofSeconds(20);

  /** A request that a client began before it could see the marker has this long to arrive. */
  private static final long NOTICE_MILLIS = 250;

  private final Terminal terminal;
  private final GatewayOptions options;
  private final Starter starter = Starter.ofThisProcess();
  private final NextGateway next;
  private final RestartMarker marker;
  private final CompletableFuture<Gateway> started = new CompletableFuture<>();
  private final AtomicBoolean closing = new AtomicBoolean();

  /** Completes with whether the gateway has released its servers, its port and its home. */
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  @GuardedBy("this")
  private boolean stopping;

  @GuardedBy("this")
  private @Nullable Process child;

  private GatewayProcess(Terminal terminal, GatewayOptions options) {
    this.terminal = terminal;
    this.options = options;
    this.next = new NextGateway(terminal, starter);
    this.marker = new RestartMarker(options.home());
  }

  /** Returns once the gateway serves. It is closed when this process ends. */
  public static GatewayProcess start(Terminal terminal, GatewayOptions options) {
    GatewayProcess process = new GatewayProcess(terminal, options);
    process.start();
    return process;
  }

  /** Returns the arguments of {@code serve} that start the same gateway on the same port. */
  public List<String> arguments() {
    return started.join().address().arguments();
  }

  /**
   * Blocks until the gateway should stop. After a restart it does not return.
   *
   * @param restartCommand the arguments of mcpvisor that start the next gateway
   */
  public void awaitStop(List<String> restartCommand) throws InterruptedException {
    Gateway gateway = started.join();
    HeapShrinker.returnMemoryUntil(gateway.stopRequested());
    if (gateway.isRestarting()) {
      Runtime.getRuntime().halt(restart(gateway, restartCommand));
    }
  }

  private void start() {
    // The hook is in place before any server starts, and waits for the start to end.
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop, "mcpvisor shutdown"));
    try {
      started.complete(Gateway.start(options, this::checkSuccessor));
      marker.clear();
    } catch (StartException e) {
      throw new ExitException(
          e.isWrongUsage() ? ExitException.USAGE : ExitException.FAULT, e.getMessage());
    } finally {
      started.cancel(false);
    }
    next.prepare();
    if (starter == Starter.EARLIER_GATEWAY) {
      DaemonThreads.start("parent watch", this::stopAtEndOfStdin);
    }
  }

  private void checkSuccessor() throws IOException {
    options.checkConfig();
    marker.checkRoom();
    next.check();
  }

  /** Closes the gateway and starts the next. Returns the code with which this process exits. */
  private int restart(Gateway gateway, List<String> command) throws InterruptedException {
    marker.set();
    DaemonThreads.pause(NOTICE_MILLIS);
    DaemonThreads.start("close", () -> close(gateway));
    // A gateway whose jar was overwritten may fail to close. Its exit then frees the home, and the
    // watchdog ends its servers.
    long limit =
        options.config().gateway().millis(Setting.DRAIN_TIMEOUT) + LONGEST_CLOSE.toMillis();
    boolean isClosed = closed.copy().completeOnTimeout(false, limit, MILLISECONDS).join();
    Process successor;
    synchronized (this) {
      if (stopping) {
        marker.clear();
        return ExitException.FINE;
      }
      marker.set();
      // The service's definition would name the deleted Java again.
      if (starter == Starter.EARLIER_GATEWAY
          || (starter == Starter.SERVICE && !next.hasLostJavaHome())) {
        return Starter.START_AGAIN;
      }
      try {
        if (starter == Starter.BACKGROUND || !isClosed) {
          terminal.remark("The next gateway runs in the background. To end it, run: mcpvisor stop");
          next.startDetached(command);
          // A container's end takes the next gateway with it, so its runtime must see a failure.
          return starter == Starter.BACKGROUND ? ExitException.FINE : Starter.START_AGAIN;
        }
        successor = next.startAsChild(command);
        child = successor;
      } catch (IOException e) {
        marker.clear();
        terminal.remark("Cannot start the next gateway: " + Text.reason(e) + ".");
        Log.noteFailedStart(options.home(), Text.reason(e));
        return ExitException.FAULT;
      }
    }
    System.gc();
    return successor.waitFor();
  }

  /** The earlier gateway closes this process's stdin when it is told to stop, or is killed. */
  private void stopAtEndOfStdin() {
    try {
      terminal.in().transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      // A broken pipe counts as its end.
    }
    started.join().stopRequested().complete(null);
  }

  private void stop() {
    Gateway gateway = started.exceptionally(failed -> null).join();
    if (gateway == null) {
      return;
    }
    Process successor;
    synchronized (this) {
      stopping = true;
      successor = child;
    }
    close(gateway);
    if (successor != null) {
      stopChild(successor);
    }
    if (gateway.isRestarting()) {
      marker.clear();
    }
    // A requested stop is a success, but the JVM would exit with 128 plus the signal number.
    Runtime.getRuntime().halt(closed.join() ? ExitException.FINE : ExitException.FAULT);
  }

  /** Closes the gateway, or waits for the thread that is closing it. */
  private void close(Gateway gateway) {
    if (closing.getAndSet(true)) {
      closed.join();
      return;
    }
    try {
      gateway.close();
      closed.complete(true);
    } finally {
      closed.complete(false);
    }
  }

  private static void stopChild(Process successor) {
    try {
      successor.getOutputStream().close();
    } catch (IOException e) {
      // It has already exited.
    }
    successor.onExit().join();
  }
}
