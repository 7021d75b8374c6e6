package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.client.ClientOffer;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.NotificationStream;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.dispatch.SessionClient;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A stdio client: what it has said of itself in its first request, and its session. */
final class StdioClient extends SessionClient implements NotificationStream {
  private static final int MAX_HELD = 1024;

  private final ClientOutput output;
  private final Executor loop;

  /** The result of the server's first handshake. The future completes on the loop. */
  final CompletableFuture<HandshakeResult> handshakeResult = new CompletableFuture<>();

  /** Set at once, whereas {@link #handshakeResult} completes later, on the loop. */
  private volatile boolean handshakeCompleted;

  /** The server's messages that wait for the client to finish its handshake; null after that. */
  private @Nullable List<Message> held;

  StdioClient(
      ClientOffer offer,
      CallerKey callerKey,
      ClientOutput output,
      CallbackQueue loop,
      ByteBudget budget) {
    super(newSession(offer, callerKey, loop), offer, loop, budget);
    this.output = output;
    this.loop = loop;
    this.held = offer.revision().isStateless() ? null : new ArrayList<>();
  }

  ClientSession session() {
    return session;
  }

  boolean hasHandshakeResult() {
    return handshakeCompleted;
  }

  /** Notes that the client has finished its handshake, and sends the messages held until now. */
  void markInitialized() {
    List<Message> early = held;
    if (early != null) {
      held = null;
      early.forEach(output::push);
      session.attach(this);
    }
  }

  @Override
  public boolean isOnStdio() {
    return true;
  }

  @Override
  public void handshakeCompleted(HandshakeResult result) {
    handshakeCompleted = true;
    loop.execute(() -> handshakeResult.complete(result));
  }

  @Override
  public void push(Message message) {
    if (held == null) {
      output.push(message);
    } else if (held.size() < MAX_HELD) {
      held.add(message);
    }
  }

  @Override
  public void close() {}

  @Override
  protected boolean send(Message message) {
    push(message);
    return true;
  }

  private static ClientSession newSession(ClientOffer offer, CallerKey callerKey, Clock clock) {
    Revision revision =
        offer.revision().isStateless() ? Revision.LATEST_STATEFUL : offer.revision();
    return new ClientSession(
        SessionClaims.unsigned(clock.now(), revision, offer.capabilities(), Principal.ANYONE),
        callerKey,
        false);
  }
}
