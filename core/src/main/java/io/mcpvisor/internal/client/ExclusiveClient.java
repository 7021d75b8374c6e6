package io.mcpvisor.internal.client;

import io.mcpvisor.internal.protocol.Message;
import java.util.concurrent.CompletableFuture;

/**
 * A client that has a server to itself, so that the server can see the client's own identity and
 * capabilities. Its methods must not block.
 */
public interface ExclusiveClient {
  ClientOffer offer();

  /**
   * Returns whether the client would have started the server itself, as it does with {@code wrap}.
   * Such a client has one stream for all messages, and gives the server its roots unchecked.
   */
  boolean isOnStdio();

  /** Receives the unchanged handshake result of each new process. */
  void handshakeCompleted(HandshakeResult handshakeResult);

  /**
   * Passes on a request of the server. The future is cancelled if the answer is no longer wanted.
   */
  CompletableFuture<Message> asked(Message request);

  /** Passes on a notification that the supervisor does not handle itself. */
  void notified(Message notification);
}
