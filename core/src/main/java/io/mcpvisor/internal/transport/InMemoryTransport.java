package io.mcpvisor.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.protocol.Message;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One instance of a server that is only a function in this JVM. Each request runs on a thread of
 * its own. Thread-safe.
 */
public final class InMemoryTransport implements Transport {
  private final Listener events;
  private final Function<Message, @Nullable Message> server;
  private final Executor threads = task -> DaemonThreads.start("in-memory server", task);

  @GuardedBy("this")
  private boolean closed;

  private volatile boolean hung;

  /** {@code server} answers a request. */
  public InMemoryTransport(Listener events, Function<Message, @Nullable Message> server) {
    this.events = events;
    this.server = server;
    threads.execute(() -> ifOpen(() -> events.opened(null)));
  }

  /** Ends the instance as a crash does. Requests that are open get no reply. */
  public void die(String cause) {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
    }
    events.closed(FailureCause.of(cause));
    events.gone();
  }

  /** Has the instance say nothing from now on. */
  public void hang() {
    hung = true;
  }

  public void say(Message message) {
    ifOpen(() -> events.received(message, UNRELATED));
  }

  @Override
  public Delivery send(Message message) {
    AtomicBoolean taken = new AtomicBoolean();
    if (message.isRequest()) {
      threads.execute(
          () -> {
            if (isOpen() && !taken.getAndSet(true)) {
              Optional.ofNullable(server.apply(message)).ifPresent(this::say);
            }
          });
    }
    return () -> !taken.getAndSet(true);
  }

  @Override
  public void stop(boolean gently) {
    threads.execute(() -> die("it was stopped"));
  }

  @Override
  public FailureCause explain(String summary) {
    return FailureCause.of(summary);
  }

  private synchronized boolean isOpen() {
    return !closed && !hung;
  }

  private void ifOpen(Runnable event) {
    if (isOpen()) {
      event.run();
    }
  }
}
