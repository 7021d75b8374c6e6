package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The <i>questions</i> that are sent to a client while one of its own requests is open. A question
 * is a request to the client, such as an elicitation.
 */
final class ClientQuestions {
  private final ClientSession session;

  private final Executor loop;

  /** The id under which each open question was sent. */
  private final IdentityHashMap<CompletableFuture<Message>, Json> open = new IdentityHashMap<>(0);

  private Responder responder;

  ClientQuestions(ClientSession session, Responder responder, Executor loop) {
    this.session = session;
    this.responder = responder;
    this.loop = loop;
  }

  /** Sends a question. If {@code answer} is cancelled, the client is told that none is needed. */
  void ask(Message question, CompletableFuture<Message> answer) {
    Json id = session.expectAnswer(answer);
    open.put(answer, id);
    answer.whenCompleteAsync((reply, cancelled) -> forget(answer), loop);
    if (!send(question.withId(id))) {
      answer.complete(unanswerable());
    }
  }

  /** Answers every question with an error, so that the server does not wait for ever. */
  void clientDisconnected() {

    List.copyOf(open.keySet()).forEach(answer -> answer.complete(unanswerable()));
  }

  /**
   * Sends later questions through another responder, which the old connection's end does not
   * affect.
   */
  void continueOn(Responder next) {
    responder = next;
  }

  void withdrawAll() {
    List.copyOf(open.keySet()).forEach(this::forget);
  }

  private void forget(CompletableFuture<Message> answer) {
    Json id = open.remove(answer);
    if (id != null) {
      session.forgetQuestion(id);
      if (answer.isCancelled() || !answer.isDone()) {
        send(Message.cancellation(id, "the server no longer needs an answer"));
      }
    }
  }

  private boolean send(Message message) {
    return responder.send(message) || session.push(message);
  }

  static Message unanswerable() {
    return Message.error(
        Json.NULL,
        ErrorCode.INTERNAL_ERROR,
        "The client has no stream open on which it could be asked.");
  }
}
