package io.mcpvisor.internal.transport;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.protocol.Message;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds the events of a process that was started ahead, until a supervisor takes that process. From
 * then on it passes each event on. Thread-safe.
 */
final class HeldEvents implements Transport.Listener {
  /** Learns what happens before the process is taken. It is called under no lock of this class. */
  interface Keeper {
    /** Sees each message, and returns whether it has answered that message itself. */
    boolean handles(Message message);

    /** Reports that the process can no longer be taken. */
    void unusable(FailureCause cause);
  }

  static final int MAX_LINES = 200;
  static final int MAX_MESSAGES = 200;
  static final int MAX_BYTES = 4 << 20;

  final CompletableFuture<Void> gone = new CompletableFuture<>();
  private final Keeper keeper;

  /** Null once the events go straight to the listener. */
  @GuardedBy("this")
  private @Nullable Queue<Consumer<Transport.Listener>> held = new ArrayDeque<>();

  private volatile Transport.@Nullable Listener listener;
  private final AtomicInteger lines = new AtomicInteger();
  private final AtomicInteger messages = new AtomicInteger();
  private final AtomicLong bytes = new AtomicLong();

  HeldEvents(Keeper keeper) {
    this.keeper = keeper;
  }

  /** Names the listener that takes the process. From now on no event is dropped. */
  void reserveFor(Transport.Listener next) {
    listener = next;
  }

  /** Gives that listener the held events, in order, and then each new one. */
  void passHeld() {
    Transport.Listener next = requireNonNull(listener);
    for (var event = nextHeld(); event != null; event = nextHeld()) {
      event.accept(next);
    }
  }

  @Override
  public void opened(@Nullable Long pid) {
    pass(next -> next.opened(pid));
  }

  @Override
  public void received(Message message, long relatedRequest) {
    if (listener == null && keeper.handles(message)) {
      return;
    }
    if (listener == null
        && (messages.incrementAndGet() > MAX_MESSAGES
            || bytes.addAndGet(message.json().size()) > MAX_BYTES)) {
      keeper.unusable(FailureCause.of("it sent too much while it waited"));
      if (listener == null) {
        return;
      }
    }
    pass(next -> next.received(message, relatedRequest));
  }

  @Override
  public void lost(long request, RequestFailure failure) {
    keeper.unusable(failure.cause());
    pass(next -> next.lost(request, failure));
  }

  @Override
  public void printed(String line) {
    passLine(next -> next.printed(line));
  }

  @Override
  public void warned(String warning) {
    passLine(next -> next.warned(warning));
  }

  @Override
  public void onMemorySample(long sample) {
    Transport.Listener next = listener;
    if (next != null) {
      next.onMemorySample(sample);
    }
  }

  @Override
  public void closed(FailureCause cause) {
    keeper.unusable(cause);
    pass(next -> next.closed(cause));
  }

  @Override
  public void gone() {
    pass(Transport.Listener::gone);
    gone.complete(null);
  }

  private void passLine(Consumer<Transport.Listener> event) {
    if (listener != null
        || lines.getAndUpdate(count -> Math.min(count + 1, MAX_LINES)) < MAX_LINES) {
      pass(event);
    }
  }

  /** The listener runs outside the lock, since its supervisor holds its own lock in passHeld. */
  private void pass(Consumer<Transport.Listener> event) {
    synchronized (this) {
      if (held != null) {
        held.add(event);
        return;
      }
    }
    event.accept(requireNonNull(listener));
  }

  private synchronized @Nullable Consumer<Transport.Listener> nextHeld() {
    Consumer<Transport.Listener> event = requireNonNull(held).poll();
    if (event == null) {
      held = null;
    }
    return event;
  }
}
