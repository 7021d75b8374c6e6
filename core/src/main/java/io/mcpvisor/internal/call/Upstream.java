package io.mcpvisor.internal.call;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.ListDetails;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A supervised server, as routing, dispatch and interceptors see it. Thread-safe. */
public interface Upstream {
  ServerDefinition definition();

  default String name() {
    return definition().name();
  }

  Status status();

  /** Returns what the server offers, without the tools that its settings hide. */
  Catalog catalog();

  /**
   * Sends a request now, or when the server is ready. Only the pipeline sends a client's requests
   * here. The listener may get the outcome before this returns.
   */
  CallHandle call(CallRequest request, CallListener listener);

  /** Starts the server if it is idle. Completes when the start under way, if any, has ended. */
  CompletableFuture<Status> start();

  /** Starts the server as a call would: also if it is down, as far as its restart policy allows. */
  CompletableFuture<Status> wake();

  /** Replaces the process whatever its state. Completes when that has succeeded or failed. */
  CompletableFuture<Status> restart();

  /**
   * Returns whether a first start shows that it is getting somewhere: it waits for its turn or for
   * another process to stop, has printed something within this time, or has not yet come to read
   * its stdin.
   */
  boolean isBusyStarting(Duration within);

  /** Returns whether the current process has answered its handshake. */
  boolean hasAnsweredHandshake();

  /** Reads a list again if it may be stale. Completes when that has ended, or at once. */
  CompletableFuture<Void> freshen(ListKind kind);

  /** Returns what the last reading of a list had beside its entries. */
  ListDetails details(ListKind kind);

  /** Returns why the running process has failed to give a list, or null. */
  @Nullable FailureCause listProblem(ListKind kind);

  /**
   * Passes each update of a resource to the subscriber, also after restarts. Completes with the
   * server's error if it refuses.
   */
  CompletableFuture<Optional<Message>> subscribe(String uri, Consumer<Message> subscriber);

  void unsubscribe(String uri, Consumer<Message> subscriber);

  /** Sets the lowest log level that the requester wants, also after restarts. Null withdraws it. */
  void setLogLevel(Object requester, @Nullable String level);

  /** Passes on a client's notification, if the server is running. */
  void sendNotification(Message notification);

  /**
   * Notes the era of a client that is about to use the server. A process that no call has used is
   * replaced if the server may speak an era that suits its clients better.
   */
  void noteClient(boolean stateless);

  /** Returns whether a start is under way after which the catalog may be that of the other era. */
  boolean isChangingEra();

  /**
   * Returns whether one client has the server to itself, which was told that client's capabilities.
   */
  boolean isExclusive();

  /** Returns whether the exclusive client is on stdio, with no translation between the two. */
  boolean isTransparent();
}
