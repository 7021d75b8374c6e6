package io.mcpvisor.internal.transport;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.protocol.Message;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A transport whose process is chosen by its first message, which must precede any other use. */
final class DeferredTransport implements Transport {
  /** A process that has been sent the first message. */
  record Opening(Transport transport, Delivery first) {}

  private final Consumer<Message> onSend;
  private final Function<Message, Opening> open;
  private volatile @Nullable Transport chosen;

  DeferredTransport(Consumer<Message> onSend, Function<Message, Opening> open) {
    this.onSend = onSend;
    this.open = open;
  }

  @Override
  public Delivery send(Message message) {
    onSend.accept(message);
    if (chosen != null) {
      return chosen().send(message);
    }
    Opening opening = open.apply(message);
    chosen = opening.transport;
    return opening.first;
  }

  @Override
  public void stop(boolean gently) {
    chosen().stop(gently);
  }

  @Override
  public FailureCause explain(String summary) {
    return chosen().explain(summary);
  }

  @Override
  public void forgetOutputAbout(String text) {
    chosen().forgetOutputAbout(text);
  }

  @Override
  public long millisSinceOutput() {
    return chosen().millisSinceOutput();
  }

  @Override
  public boolean hasUnreadInput() {
    return chosen().hasUnreadInput();
  }

  @Override
  public boolean hasReadInput() {
    return chosen().hasReadInput();
  }

  @Override
  public CompletableFuture<ProbeAdvice> adviseProbe(long callMillis) {
    return chosen().adviseProbe(callMillis);
  }

  private Transport chosen() {
    return requireNonNull(chosen);
  }
}
