package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.Message;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** Asks clients for their roots. */
final class RootsRequests {
  private static final Message LIST = Message.of("roots/list", Json.MISSING).withId(Json.of(0));

  /** No person is asked, so a client that takes longer will not answer at all. */
  private static final long PATIENCE_MILLIS = 10_000;

  private final Scopes scopes;
  private final Clock clock;
  private final Executor loop;

  RootsRequests(Scopes scopes, Clock clock, Executor loop) {
    this.scopes = scopes;
    this.clock = clock;
    this.loop = loop;
  }

  /** Runs {@code then} when the request looks at its client's own servers. */
  void settleView(Relay relay, Runnable then) {
    Client client = relay.client();
    Runnable settle =
        () -> {
          if (!relay.hasEnded()) {
            relay.look(scopes.viewOf(client));
            then.run();
          }
        };
    if (scopes.needsRoots(client, relay.request())) {
      CompletableFuture<Message> answer = new CompletableFuture<>();
      relay.ask(LIST, answer);
      relay.onEnd(() -> answer.cancel(false));
      await(client, answer, () -> !relay.hasEnded(), settle);
    } else {
      settle.run();
    }
  }

  /**
   * The client says that they have changed. With no stream to ask on, its next request is asked.
   */
  void changed(Client client, Message notification) {
    if (!scopes.needsRoots(client, notification)) {
      return;
    }
    Session session = client.session();
    CompletableFuture<Message> answer = new CompletableFuture<>();
    Json id = session.expectAnswer(answer);
    if (session.push(LIST.withId(id))) {
      await(client, answer, () -> !answer.isCancelled(), () -> session.forgetQuestion(id));
    } else {
      session.forgetQuestion(id);
    }
  }

  private void await(
      Client client,
      CompletableFuture<Message> answer,
      BooleanSupplier stillCounts,
      Runnable then) {
    Clock.Timer patience = clock.schedule(PATIENCE_MILLIS, () -> answer.cancel(false));
    answer.whenCompleteAsync(
        (reply, unanswered) -> {
          patience.cancel();
          if (!client.session().isClosed() && stillCounts.getAsBoolean()) {
            scopes.setRoots(client, reply == null ? Json.MISSING : reply.result().get("roots"));
          }
          then.run();
        },
        loop);
  }
}
