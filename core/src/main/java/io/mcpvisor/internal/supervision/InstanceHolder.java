package io.mcpvisor.internal.supervision;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds a server's one instance until its whole process tree is gone, so there are never two. */
final class InstanceHolder {
  private static final int MAX_EARLY = 32;
  private static final int MAX_EARLY_SIZE = 64 << 10;

  private final ServerContext context;
  private final Supplier<ServerInstance> launcher;
  private final List<CompletableFuture<Void>> awaitingExit = new ArrayList<>(0);
  private volatile @Nullable ServerInstance current;

  /** An exclusive client's notifications that came before the first handshake. Null after it. */
  private @Nullable List<Message> early = new ArrayList<>(0);

  InstanceHolder(ServerContext context, Supplier<ServerInstance> launcher) {
    this.context = context;
    this.launcher = launcher;
  }

  boolean isEmpty() {
    return current == null;
  }

  /** Returns whether there is an instance, and it is not ending. */
  boolean isLive() {
    return current != null && !current.isEnding();
  }

  ServerInstance get() {
    return requireNonNull(current);
  }

  void launch() {
    current = launcher.get();
  }

  void end(FailureCause cause, boolean gently) {
    if (current != null) {
      current.end(cause, gently);
    }
  }

  void gone() {
    current = null;
    awaitingExit.forEach(waiter -> waiter.complete(null));
    awaitingExit.clear();
  }

  void completeWhenGone(CompletableFuture<Void> waiter) {
    if (current == null) {
      waiter.complete(null);
    } else {
      awaitingExit.add(waiter);
    }
  }

  /**
   * Sends a client's notification to the instance. It is kept only for the first handshake, since a
   * client that was answered from a saved catalog cannot know that its server is not up.
   */
  void sendNotification(Message notification) {
    if (notification.is("notifications/roots/list_changed")) {
      if (current != null) {
        current.rootsChanged(notification);
      }
    } else if (isLive() && get().isInitialized()) {
      get().initialized().sendNotification(notification);
    } else if (early != null
        && early.size() < MAX_EARLY
        && notification.json().size() <= MAX_EARLY_SIZE
        && context.clientCapabilities().exclusiveClient() != null) {
      early.add(notification);
    } else {
      context.warnOnce(
          "a client's notification "
              + Text.quoted(notification.method())
              + " was dropped, because the server was not ready");
    }
  }

  void handshakeCompleted() {
    if (early != null) {
      early.forEach(get().initialized()::sendNotification);
      early = null;
    }
  }

  @Nullable Long pid() {
    return current == null ? null : current.pid();
  }

  long millisSinceOutput() {
    return isLive() ? get().transport().millisSinceOutput() : Long.MAX_VALUE;
  }

  boolean hasReadInput() {
    return isLive() && get().transport().hasReadInput();
  }

  /** Returns whether the process has printed lately, or has yet to read its stdin. Thread-safe. */
  boolean isBusy(Duration within) {
    ServerInstance instance = current;
    return instance != null
        && (instance.transport().hasUnreadInput()
            || instance.transport().millisSinceOutput() < within.toMillis());
  }

  /** Returns whether there is a process that has answered its handshake. Thread-safe. */
  boolean isInitialized() {
    ServerInstance instance = current;
    return instance != null && instance.isInitialized();
  }
}
