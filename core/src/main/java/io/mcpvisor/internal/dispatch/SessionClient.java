package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.client.ClientOffer;
import io.mcpvisor.internal.client.ExclusiveClient;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The client of a session, for a process that this session has to itself. */
public class SessionClient implements ExclusiveClient {
  protected final ClientSession session;
  private final ClientOffer offer;
  private final Executor loop;
  private final ByteBudget budget;

  public SessionClient(ClientSession session, ClientOffer offer, Executor loop, ByteBudget budget) {
    this.session = session;
    this.offer = offer;
    this.loop = loop;
    this.budget = budget;
  }

  @Override
  public final ClientOffer offer() {
    return offer;
  }

  @Override
  public boolean isOnStdio() {
    return false;
  }

  @Override
  public void handshakeCompleted(HandshakeResult handshakeResult) {}

  @Override
  public final CompletableFuture<Message> asked(Message request) {
    CompletableFuture<Message> answer = new CompletableFuture<>();
    loop.execute(
        () -> {
          Json id = session.expectAnswer(answer);
          if (!send(request.withId(id))) {
            answer.complete(ClientQuestions.unanswerable());
          }
          answer.whenCompleteAsync(
              (reply, cancelled) -> {
                session.forgetQuestion(id);
                if (cancelled != null) {
                  send(Message.cancellation(id, "the server no longer needs an answer"));
                }
              },
              loop);
        });
    return answer;
  }

  @Override
  public final void notified(Message notification) {
    budget.offer(loop, notification.json().size(), () -> send(notification));
  }

  /** Sends a message that belongs to no request. Returns false if the client cannot be reached. */
  protected boolean send(Message message) {
    return session.push(message);
  }
}
