package io.mcpvisor.internal.call;

import io.mcpvisor.internal.concurrent.SerialExecutor;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.transport.FailureCause;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Handles an {@code input_required} result for a caller whose revision has no such results. It asks
 * the caller each of the result's requests, and sends the call again with the answers.
 */
final class InputRequiredResolver {
  /** A server that asks this often is assumed to be in a loop. */
  private static final int MAX_ROUNDS = 100;

  private InputRequiredResolver() {}

  static void resolve(CallTable calls, SerialExecutor serial, Call call, Json result) {
    if (++call.roundTrips > MAX_ROUNDS) {
      calls.fail(
          call,
          Outcome.Reason.UNUSABLE_REPLY,
          true,
          FailureCause.of("it asked for more input " + MAX_ROUNDS + " times"));
      return;
    }
    call.betweenRounds = true;
    Map<String, CompletableFuture<Message>> answers = new LinkedHashMap<>();
    result
        .get("inputRequests")
        .fields()
        .forEach(
            (key, input) -> answers.put(key, calls.questions.ask(call, asRequest(key, input))));
    CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
        .thenRun(() -> serial.execute(() -> finish(calls, call, result, answers)));
  }

  static Message asRequest(String key, Json input) {
    Message request =
        Message.of(input.get("method").text(), input.get("params")).withId(Json.of(key));
    // 2025-11-25 wants an id on an elicitation by URL, which 2026-07-28 has dropped.
    boolean byUrl = request.params().get("mode").text().equals("url");
    return byUrl ? request.withParam("elicitationId", key) : request;
  }

  /** The revision has no way to hand the server an error, so the call ends with it. */
  static Outcome unanswered(Message error) {
    String text =
        "The server needs input that the client did not give: "
            + error.error().get("message").text();
    return new Outcome.Answered(Message.error(Json.NULL, ErrorCode.INTERNAL_ERROR, text));
  }

  private static void finish(
      CallTable calls, Call call, Json result, Map<String, CompletableFuture<Message>> answers) {
    call.betweenRounds = false;
    Json responses = Json.MISSING;
    for (Map.Entry<String, CompletableFuture<Message>> entry : answers.entrySet()) {
      Message answer = entry.getValue().join();
      if (answer.isError()) {
        calls.end(call, unanswered(answer));
        return;
      }
      responses = responses.with(entry.getKey(), answer.result());
    }
    calls.retry(
        call,
        call.request
            .withParam("inputResponses", responses)
            .withParam("requestState", result.get("requestState")));
  }
}
