package io.mcpvisor.internal.transport.stdio;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.LineReader;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.process.ProcessTree;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.RequestFailure;
import io.mcpvisor.internal.transport.Transport;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process of a server, from its launch until its whole tree has exited. One thread runs those
 * steps in order, in {@link #run}. Three more threads serve stdin, stdout and stderr.
 */
final class StdioTransport implements Transport {
  private enum EndReason {
    EXITED,
    STOP_GENTLY,
    STOP_NOW,
    CLOSED_STDOUT,
    CLOSED_STDIN,
    NO_THREAD
  }

  /**
   * How long to wait for an exit after a pipe closes. A process's pipes close just before its exit
   * is visible.
   */
  private static final long EXIT_LAG_MILLIS = 100;

  /** The time between TERM and KILL for a frozen server itself. Its children get longer. */
  private static final long ROOT_GRACE_MILLIS = 100;

  private static final long MEMORY_SAMPLE_MILLIS = 2000;

  private final ServerDefinition server;
  private final StdioLauncher launcher;
  private final ByteBudget budget;
  private final Listener events;
  private final StdinWriter stdin;
  private final StderrTail stderrTail;
  private final Thread thread;
  private final List<PipeReader> readers = new CopyOnWriteArrayList<>();
  private volatile @Nullable ProbeAdvisor advisor;

  @GuardedBy("this")
  private @Nullable EndReason ending;

  @GuardedBy("this")
  private boolean awaitingExit;

  StdioTransport(
      ServerDefinition server,
      StdioLauncher launcher,
      SecretMasker secrets,
      MemoryBudgets memory,
      Listener events) {
    this.server = server;
    this.launcher = launcher;
    this.budget = memory.replies();
    this.events = events;
    this.stdin =
        new StdinWriter(
            server.settings().get(Setting.MAX_CALLS),
            memory.requests(),
            () -> end(EndReason.CLOSED_STDIN));
    this.stderrTail = new StderrTail(secrets, server.settings().get(Setting.MAX_STDERR));
    this.thread = DaemonThreads.create(server.name(), this::run);
  }

  void begin() {
    try {
      thread.start();
    } catch (OutOfMemoryError e) {
      failToStart(DaemonThreads.SHORTAGE);
    }
  }

  @Override
  public Delivery send(Message message) {
    Delivery delivery = stdin.offer(message.json());
    if (delivery != null) {
      return delivery;
    }
    String why = "it does not read its stdin, and the queue of messages for it is full";
    if (message.isRequest()) {
      events.lost(
          message.id().asLong(UNRELATED),
          new RequestFailure(RequestFailure.FailureKind.REFUSED, FailureCause.of(why)));
    } else {
      events.warned(why + "; a " + (message.isReply() ? "reply" : "notification") + " was dropped");
    }
    return () -> true;
  }

  @Override
  public void stop(boolean gently) {
    end(gently ? EndReason.STOP_GENTLY : EndReason.STOP_NOW);
  }

  @Override
  public FailureCause explain(String summary) {
    return new FailureCause(stderrTail.clean(summary), null, null, stderrTail.tail());
  }

  @Override
  public void forgetOutputAbout(String text) {
    stderrTail.clearIfItMentions(text);
  }

  @Override
  public long millisSinceOutput() {
    return outputs().mapToLong(LineReader::millisSinceInput).min().orElse(Long.MAX_VALUE);
  }

  @Override
  public boolean hasUnreadInput() {
    return stdin.hasUnreadBytes();
  }

  @Override
  public boolean hasReadInput() {
    return stdin.isAllRead();
  }

  @Override
  public CompletableFuture<ProbeAdvice> adviseProbe(long callMillis) {
    long askedAt = millis();
    try {
      return CompletableFuture.supplyAsync(
          () -> requireNonNull(advisor).advise(callMillis + millis() - askedAt),
          task -> DaemonThreads.start(server.name() + " probe", task));
    } catch (OutOfMemoryError noThread) {
      return CompletableFuture.completedFuture(ProbeAdvice.WITHHOLD);
    }
  }

  private synchronized void end(EndReason how) {
    if (ending == null) {
      ending = how;
      if (awaitingExit) {
        thread.interrupt();
      }
    }
  }

  private synchronized boolean isEnding() {
    return ending != null;
  }

  private void run() {
    ProcessTree tree;
    try {
      tree = launcher.spawn(server, stderrTail::mask);
    } catch (IOException e) {
      failToStart(Text.reason(e));
      return;
    } catch (OutOfMemoryError e) {
      failToStart(DaemonThreads.SHORTAGE);
      return;
    }
    Instant launchedAt = Instant.now();
    Process process = tree.root();
    try {
      // The readers start first, so that no message is written whose reply could not be read.
      readers.add(readStdout(process));
      readers.add(readStderr(process));
      advisor = new ProbeAdvisor(tree, launchedAt, outputs().toList());
      // The pid is reported before the handshake is written, so that a ready server always has one.
      events.opened(process.pid());
      stdin.start(server.name(), process);
    } catch (OutOfMemoryError e) {
      end(EndReason.NO_THREAD);
    }
    endTree(tree, awaitEnding(tree));
    tree.release();
    events.gone();
  }

  private void failToStart(String why) {
    stdin.seal(false);
    events.closed(explain(why));
    events.gone();
  }

  /** Ends the processes, reports that the transport is closed, and waits until all have exited. */
  private void endTree(ProcessTree tree, EndReason how) {
    Process process = tree.root();
    long stopTimeout = server.settings().millis(Setting.STOP_TIMEOUT);
    boolean gently = how == EndReason.STOP_GENTLY;
    long grace = gently ? stopTimeout * 2 / 5 : stopTimeout / 5;
    if (gently) {
      tree.isAlive(); // Records the children now, while the root is still their parent.
      stdin.closeWhenWritten();
    } else {
      stdin.stop();
    }
    boolean exited =
        awaitExit(process, gently ? grace : how == EndReason.STOP_NOW ? 0 : EXIT_LAG_MILLIS);
    tree.terminate();
    long killAt = millis() + grace;
    if (!exited && !gently && !awaitExit(process, ROOT_GRACE_MILLIS)) {
      process.toHandle().destroyForcibly(); // Process.destroyForcibly would close the pipes.
    }
    if (!exited) {
      awaitTreeExit(tree, killAt, gently ? killAt + stopTimeout / 5 : millis() + EXIT_LAG_MILLIS);
    }
    // The exit is reported after the last reply and stderr have been read, but before orphans end.
    PipeReader.await(readers);
    stdin.seal(!server.settings().get(Setting.KEEP_CHILDREN) && !tree.isAlive());
    boolean explainsItself = exited && how != EndReason.NO_THREAD;
    events.closed(explainsItself ? stderrTail.exit(process.exitValue()) : explain(summary(how)));

    if (!awaitTreeExit(tree, killAt, millis() + stopTimeout)) {
      events.warned("a process of it survives SIGKILL; no new copy starts until it is gone");
      awaitTreeExit(tree, killAt, Long.MAX_VALUE);
    }
  }

  private Stream<LineReader> outputs() {
    return readers.stream().map(reader -> reader.lines);
  }

  private PipeReader readStdout(Process process) {
    StdoutDecoder decoder =
        new StdoutDecoder(
            server.settings(), budget, events, noise -> events.printed(stderrTail.clean(noise)));
    LineReader lines =
        new LineReader(
            process.getInputStream(), server.settings().get(Setting.MAX_MESSAGE_SIZE), budget);
    return new PipeReader(
        server.name() + " stdout",
        lines,
        decoder::decode,
        () -> {
          decoder.finish();
          end(EndReason.CLOSED_STDOUT);
        });
  }

  private PipeReader readStderr(Process process) {
    // Stderr has its own budget, so that reading it never waits for memory.
    LineReader lines =
        new LineReader(process.getErrorStream(), LineReader.END_SIZE, new ByteBudget(1 << 20));
    return new PipeReader(
        server.name() + " stderr", lines, line -> events.printed(stderrTail.add(line)), () -> {});
  }

  /**
   * Waits until the process exits or {@link #end} is called. It detects the exit with {@code
   * waitFor}, because stdout does not end while a grandchild holds it open.
   */
  private EndReason awaitEnding(ProcessTree tree) {
    synchronized (this) {
      if (ending != null) {
        return ending;
      }
      awaitingExit = true;
    }
    long interval =
        server.settings().has(Setting.MAX_MEMORY) ? MEMORY_SAMPLE_MILLIS : Long.MAX_VALUE;
    while (!awaitExit(tree.root(), interval) && !isEnding()) {
      events.onMemorySample(tree.memory());
    }
    synchronized (this) {
      awaitingExit = false;
      Thread.interrupted();
      ending = requireNonNullElse(ending, EndReason.EXITED);
      return ending;
    }
  }

  private static boolean awaitExit(Process process, long millis) {
    try {
      return process.waitFor(Math.min(millis, Long.MAX_VALUE / 2_000_000), MILLISECONDS);
    } catch (InterruptedException e) {
      return false; // Interrupted by end(), which has recorded the reason.
    }
  }

  /**
   * Waits for the tree to exit, and kills its processes from {@code killAt} on. Returns false if it
   * is still alive at {@code giveUpAt}.
   */
  private static boolean awaitTreeExit(ProcessTree tree, long killAt, long giveUpAt) {
    for (long pause = 1; tree.isAlive(); pause = Math.min(2 * pause, 50)) {
      if (millis() >= giveUpAt) {
        return false;
      }
      if (millis() >= killAt) {
        tree.kill();
      }
      DaemonThreads.pause(pause);
    }
    return true;
  }

  private static String summary(EndReason how) {
    return switch (how) {
      case CLOSED_STDOUT -> "it closed its stdout";
      case CLOSED_STDIN -> "it closed its stdin";
      case NO_THREAD -> DaemonThreads.SHORTAGE;
      default -> "it was stopped";
    };
  }

  private static long millis() {
    return System.nanoTime() / 1_000_000;
  }
}
