package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.home.Spool;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.Observer;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.Transition;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Daemons;
import io.mcpvisor.internal.time.Mailbox;
import io.mcpvisor.internal.wire.Message;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * One supervised server behind this process's stdin and stdout, for as long as its client lives.
 */
public final class Bridge {
  /** What a client asked before it closed our stdin still gets this long, as in a shell's pipe. */
  private static final Duration LAST_CALLS = Duration.ofSeconds(2);

  /** And this long before that, if the server is still starting. */
  private static final Duration LAST_START = Duration.ofSeconds(5);

  /** And a slow reader this long to take the replies. */
  private static final Duration LAST_READ = Duration.ofSeconds(30);

  private static final int MAX_BATCH = 1024;

  private final Pool pool;
  private final Spool stderr;
  private final Mailbox loop;
  private final ClientPipes pipes;
  private final Conversation conversation;
  private final AtomicInteger openLines = new AtomicInteger();

  /** Starts nothing until the client speaks. */
  public Bridge(Pool pool, ServerDefinition server, OutputStream out, PrintStream err) {
    this.pool = pool;
    this.stderr = new Spool("stderr", lines -> lines.forEach(err::println));
    Executor thread = Executors.newSingleThreadExecutor(task -> Daemons.create("bridge", task));
    this.loop =
        new Mailbox(
            thread,
            pool.clock(),
            bug -> say("internal error: " + bug + " at " + List.of(bug.getStackTrace())));
    this.pipes = new ClientPipes(out, server.settings(), pool.memory());
    // The client has timeouts of its own, and knows better than we do what it can wait for.
    Settings settings = server.settings();
    settings =
        settings.has(Setting.LIST_TIMEOUT)
            ? settings
            : settings.with(Setting.LIST_TIMEOUT, settings.get(Setting.WAIT_TIMEOUT));
    Supervisor supervisor =
        pool.lease(server.with(settings), this, Catalog.UNKNOWN, new News()).server();
    this.conversation = new Conversation(supervisor, pipes, loop, pool.memory().replies());
  }

  /** The settings to start from: no call is ever too slow. */
  public static Settings defaults() {
    return Settings.DEFAULTS.with(Setting.CALL_TIMEOUT, Setting.LONGEST);
  }

  /** Blocks until the client and the server have gone. Returns whether all replies were written. */
  public boolean serve(InputStream in) throws InterruptedException {
    CompletableFuture<Void> gone = new CompletableFuture<>();
    Daemons.start(
        "client stdout",
        () -> {
          pipes.write();
          gone.complete(null);
        });
    Daemons.start(
        "client stdin",
        () -> {
          pipes.read(in, this::receive);
          finishCalls();
          gone.complete(null);
        });
    gone.join();
    close();
    return pipes.awaitWritten(LAST_READ);
  }

  /** Returns when no process of the server's is left. */
  public void close() {
    CompletableFuture.runAsync(conversation::close, loop).join();
    pool.close("its client has gone");
    stderr.close();
  }

  /** For any thread. */
  boolean hasOpenRequests() {
    return openLines.get() > 0;
  }

  void say(String text) {
    stderr.add("[mcpvisor] " + Text.printable(text));
  }

  /** Waits for the loop, so that a client which floods us is held back by its pipe. */
  private void receive(Json line) {
    pool.memory().requests().take(line.size());
    openLines.incrementAndGet();
    CompletableFuture.runAsync(() -> take(line), loop).join();
  }

  private void take(Json line) {
    boolean isBatch = line.isArray() && !line.items().isEmpty() && line.items().size() <= MAX_BATCH;
    LineResponder responder =
        new LineResponder(
            pipes,
            isBatch,
            () -> {
              pool.memory().requests().release(line.size());
              openLines.decrementAndGet();
            });
    for (Json item : isBatch ? line.items() : List.of(line)) {
      try {
        Message message = Message.of(item);
        if (message.isRequest()) {
          responder.expectOne();
        }
        conversation.take(message, responder);
      } catch (Message.Malformed e) {
        responder.expectOne();
        responder.reply(e.refusalOf(item));
      }
    }
    responder.noMore();
  }

  private void finishCalls() {
    pauseWhile(
        () -> CompletableFuture.supplyAsync(conversation::awaitsServer, loop).join(), LAST_START);
    loop.execute(conversation::stopListening);
    pauseWhile(this::hasOpenRequests, LAST_CALLS);
  }

  private void pauseWhile(BooleanSupplier condition, Duration limit) {
    long end = loop.millis() + limit.toMillis();
    while (condition.getAsBoolean() && loop.millis() < end) {
      Daemons.pause(10);
    }
  }

  /** What the server prints goes to our stderr, where its client would have looked for it. */
  private final class News implements Observer {
    private volatile String lastWarning = "";

    @Override
    public void changed(Transition change) {
      if (change.from().isFault() || change.to().isFault()) {
        say(
            change.server()
                + " is "
                + change.to()
                + (change.to().isFault() ? ": " + change.cause().summary() : ""));
      }
      lastWarning = "";
      loop.execute(() -> conversation.stateChanged());
    }

    @Override
    public void catalogChanged(Supervisor server, Set<Listing> lists) {
      Catalog now = server.catalog();
      loop.execute(() -> conversation.catalogChanged(lists, now));
    }

    @Override
    public void printed(String server, String line) {
      stderr.add(line);
    }

    @Override
    public void warned(String server, String warning) {
      if (!warning.equals(lastWarning)) {
        say(server + ": " + warning);
      }
      lastWarning = warning;
      loop.offer(() -> conversation.stateChanged());
    }
  }
}
