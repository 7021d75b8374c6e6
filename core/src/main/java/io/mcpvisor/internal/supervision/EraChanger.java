package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.client.RevisionMemory;
import io.mcpvisor.internal.client.ServerContext;
import java.util.function.BooleanSupplier;

/**
 * Replaces a process whose handshake was not in the era that its clients prefer; {@link
 * RevisionMemory} defines these terms. A process that a client has used is kept, since it may have
 * state.
 */
final class EraChanger {
  private final ServerContext context;
  private final RevisionMemory revisions;
  private final InstanceHolder instance;
  private final BooleanSupplier isUsed;
  private final Runnable replace;
  private Phase phase = Phase.IDLE;
  private volatile boolean changing;

  /** These spare each later request of a known era the supervisor's lock. */
  private volatile boolean hasStatelessClient;

  private volatile boolean hasEarlierClient;

  EraChanger(
      ServerContext context,
      RevisionMemory revisions,
      InstanceHolder instance,
      BooleanSupplier isUsed,
      Runnable replace) {
    this.context = context;
    this.revisions = revisions;
    this.instance = instance;
    this.isUsed = isUsed;
    this.replace = replace;
  }

  /** Notes the era of a client. Any thread may call this. */
  void noteClient(boolean stateless) {
    if (!hasClientOf(stateless)) {
      context.serial().execute(() -> addClient(stateless));
    }
  }

  boolean hasClientOf(boolean stateless) {
    return stateless ? hasStatelessClient : hasEarlierClient;
  }

  /** Returns whether the start under way tries the other era. Any thread may call this. */
  boolean isChanging() {
    return changing;
  }

  void entered(Phase next) {
    phase = next;
    changing = next == Phase.STARTING && (changing || revisions.prefersOtherEra());
  }

  private void addClient(boolean stateless) {
    if (stateless) {
      hasStatelessClient = true;
    } else {
      hasEarlierClient = true;
    }
    revisions.noteClient(stateless);
    entered(phase);
    boolean hasHandshake =
        (phase == Phase.STARTING || phase == Phase.READY)
            && instance.isLive()
            && instance.get().isInitialized();
    if (!hasHandshake || !revisions.prefersOtherEra()) {
      return;
    } else if (!isUsed.getAsBoolean()) {
      replace.run();
    } else {
      context.warnOnce(
          "a client speaks another revision than this process does, and the process is kept because it is in use. If that client misses something, restart the server, or set protocolVersion");
    }
  }
}
