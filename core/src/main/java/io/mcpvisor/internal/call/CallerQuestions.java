package io.mcpvisor.internal.call;

import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;

/**
 * Passes a server's requests, such as sampling and elicitation, to callers. A person may take long
 * to answer, so a call's timeout is paused while the call has an open question.
 */
final class CallerQuestions {
  final UrlElicitationTracker urlElicitations = new UrlElicitationTracker();

  private final ServerContext context;
  private final ObjLongConsumer<Call> setDeadline;

  CallerQuestions(ServerContext context, ObjLongConsumer<Call> setDeadline) {
    this.context = context;
    this.setDeadline = setDeadline;
  }

  /** Returns the answer of the call's caller, or of mcpvisor if the caller need not be asked. */
  CompletableFuture<Message> ask(Call call, Message request) {
    Message own = context.clientCapabilities().answer(request);
    if (own != null) {
      return CompletableFuture.completedFuture(own);
    }
    String lacking = call.caller.lacks(request);
    if (lacking != null) {
      return CompletableFuture.completedFuture(
          Message.error(
              request.id(),
              ErrorCode.METHOD_NOT_FOUND,
              "The client that made this call does not support " + lacking + "."));
    }
    urlElicitations.note(call, request.params());
    CompletableFuture<Message> answer = new CompletableFuture<>();
    call.listener.asked(request, answer);
    pauseUntil(call, answer);
    return answer;
  }

  /** Remembers the URL elicitations that an error asks for. */
  void noteUrlElicitations(Call call, Message reply) {
    reply
        .error()
        .get("data")
        .get("elicitations")
        .items()
        .forEach(elicitation -> urlElicitations.note(call, elicitation));
  }

  void pauseUntil(Call call, CompletableFuture<Message> answer) {
    if (!call.isPaused()) {
      call.pausedAt = context.clock().millis();
    }
    call.openQuestions.add(answer);
    answer.whenComplete(
        (reply, cancelled) -> context.serial().execute(() -> answered(call, answer)));
  }

  /** Cancels the open questions of a call that has ended or was lost. */
  static void withdraw(Call call) {
    if (call.isPaused()) {
      List<CompletableFuture<Message>> questions = List.copyOf(call.openQuestions);
      call.openQuestions.clear();
      questions.forEach(question -> question.cancel(false));
    }
  }

  private void answered(Call call, CompletableFuture<Message> answer) {
    if (call.openQuestions.removeIf(question -> question == answer) && !call.isPaused()) {
      long pause = context.clock().millis() - call.pausedAt;
      call.finalDeadline += pause;
      setDeadline.accept(call, call.deadline + pause);
    }
  }
}
