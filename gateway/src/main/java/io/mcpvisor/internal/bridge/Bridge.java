package io.mcpvisor.internal.bridge;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Serves one stdio client from one supervised server. The owner of the client's streams passes in
 * each line, and writes out each answer. Thread-safe.
 */
public final class Bridge {
  /** How long open requests may still run after the client closes its end, as a shell pipe does. */
  private static final Duration FINAL_CALLS_TIMEOUT = Duration.ofSeconds(2);

  /**
   * How long to wait for a server that is still starting, before {@link #FINAL_CALLS_TIMEOUT}
   * begins.
   */
  private static final Duration FINAL_START_TIMEOUT = Duration.ofSeconds(5);

  /** How long a slow client then has to read the last replies. */
  public static final Duration FINAL_READ_TIMEOUT = Duration.ofSeconds(30);

  private static final int MAX_BATCH = 1024;

  private final BridgedServer server;
  private final ClientOutput output;
  private final Consumer<String> stderr;
  private final ByteBudget requests;
  private final ByteBudget replies;
  private final CallbackQueue loop;
  private final BridgeSession session;
  private final SupervisorListener listener = new ServerEvents();
  private final AtomicInteger openLines = new AtomicInteger();

  /**
   * Creates a bridge. The server does not start until the client sends a request.
   *
   * @param stderr takes the lines for the client's stderr, and must not block
   */
  public Bridge(
      Pool pool,
      BridgedServer server,
      BridgedEntry entry,
      ClientOutput output,
      Consumer<String> stderr) {
    this.server = server;
    this.output = output;
    this.stderr = stderr;
    this.requests = pool.memory().requests();
    this.replies = pool.memory().replies();
    Executor thread =
        new ThreadPoolExecutor(
            0,
            1,
            5,
            SECONDS,
            new LinkedBlockingQueue<>(),
            task -> DaemonThreads.create("bridge", task));
    this.loop =
        new CallbackQueue(
            thread,
            pool.clock(),
            bug -> say("internal error: " + bug + " at " + List.of(bug.getStackTrace())));
    this.session = new BridgeSession(server, entry, output, loop, pool.memory(), this::say);
    server.addObserver(listener);
  }

  /** Returns the default settings for a bridged server, in which calls do not time out. */
  public static Settings defaults() {
    return Settings.DEFAULTS.with(Setting.CALL_TIMEOUT, Setting.LONGEST);
  }

  /** Returns the messages on a line: the items of a batch, or else the line itself. */
  public static List<Json> itemsOf(Json line) {
    return isBatch(line) ? line.items() : List.of(line);
  }

  /**
   * Notes that another process has served this client until now. Call this before the first line.
   *
   * @param calledTools whether the client has called tools, and so may rely on the old server's
   *     state
   */
  public void resume(boolean calledTools) {
    loop.execute(() -> session.resume(calledTools));
  }

  /**
   * Handles one line from the client. Blocks until the line is dispatched, so that a client that
   * sends too fast is slowed down by its pipe.
   *
   * @param onAnswer gets the answer to the line, or missing if the line has no answer
   */
  public void receive(Json line, Consumer<Json> onAnswer) {
    int size = line.size();
    requests.take(size);
    openLines.incrementAndGet();
    LineResponder responder =
        new LineResponder(
            output,
            isBatch(line),
            answer -> {
              onAnswer.accept(answer);
              requests.release(size);
              openLines.decrementAndGet();
            });
    CompletableFuture.runAsync(() -> dispatch(line, responder), loop).join();
  }

  /** Waits briefly for open requests, so that a client that has closed its end gets its replies. */
  public void finishCalls() {
    pauseWhile(
        () -> CompletableFuture.supplyAsync(session::awaitsServer, loop).join(),
        FINAL_START_TIMEOUT);
    loop.execute(session::stopListening);
    pauseWhile(this::hasOpenRequests, FINAL_CALLS_TIMEOUT);
  }

  /** Cancels the client's requests. The server keeps running. */
  public void close() {
    CompletableFuture.runAsync(session::close, loop).join();
    if (server.isShared()) {
      // A server that is not shared keeps the listener, so that its last output is still shown.
      server.removeObserver(listener);
    }
  }

  /** Writes one of mcpvisor's own messages to the client's stderr. */
  public void say(String text) {
    stderr.accept("[mcpvisor] " + Text.printable(text));
  }

  boolean hasOpenRequests() {
    return openLines.get() > 0;
  }

  private static boolean isBatch(Json line) {
    return line.isArray() && !line.items().isEmpty() && line.items().size() <= MAX_BATCH;
  }

  private void dispatch(Json line, LineResponder responder) {
    for (Json item : itemsOf(line)) {
      try {
        Message message = Message.of(item);
        if (message.isRequest()) {
          responder.expectReply();
        }
        session.receive(message, responder);
      } catch (Message.Malformed e) {
        responder.expectReply();
        responder.reply(e.refusalOf(item));
      }
    }
    responder.allDispatched();
  }

  private void pauseWhile(BooleanSupplier condition, Duration limit) {
    long end = loop.millis() + limit.toMillis();
    while (condition.getAsBoolean() && loop.millis() < end) {
      DaemonThreads.pause(10);
    }
  }

  /**
   * Passes the server's events to the session. The server's output goes to the client's stderr, as
   * it would without mcpvisor.
   */
  private final class ServerEvents implements SupervisorListener {
    private volatile String lastWarning = "";

    @Override
    public void changed(StateTransition change) {
      if (change.from().isFault() || change.to().isFault()) {
        say(
            change.server()
                + " is "
                + change.to()
                + (change.to().isFault() ? ": " + change.cause().summary() : ""));
      }
      lastWarning = "";
      loop.execute(session::stateChanged);
    }

    @Override
    public void catalogChanged(Supervisor supervisor, Set<ListKind> lists) {
      Catalog now = supervisor.catalog();
      loop.execute(() -> session.catalogChanged(lists, now));
    }

    @Override
    public boolean notified(Supervisor supervisor, Message notification) {
      replies.offer(loop, notification.json().size(), () -> session.broadcast(notification));
      return true;
    }

    @Override
    public void printed(String name, String line) {
      stderr.accept(line);
    }

    @Override
    public void warned(String name, String warning) {
      if (!warning.equals(lastWarning)) {
        say(name + ": " + warning);
      }
      lastWarning = warning;
      loop.offer(session::stateChanged);
    }
  }
}
