package io.mcpvisor.internal.remote;

import io.mcpvisor.internal.link.Link;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Streamable HTTP's stream for messages that belong to no request, kept open for a session. */
final class StandingGet extends Errand {
  private static final long LONGEST_PAUSE_MILLIS = 30_000;

  private final CompletableFuture<Void> answered;

  /** Completes {@code answered} when the server has opened or refused the stream. */
  StandingGet(RemoteLink link, CompletableFuture<Void> answered) {
    super(link);
    this.answered = answered;
  }

  @Override
  void perform() throws IOException, InterruptedException {
    EventStream stream = link.newEventStream();
    boolean everOpened = false;
    for (long pause = 0; !isAborted(); pause = Math.min(2 * pause + 500, LONGEST_PAUSE_MILLIS)) {
      long start = link.launcher.clock.millis();
      try {
        Response response = get(stream);
        answered.complete(null);
        link.obeyRetryAfter(response);
        if (response.isSuccess()) {
          if (everOpened) {
            link.events.missedMessages();
          }
          everOpened = true;
          stream.read(response.body(), new Inbound(link, Link.UNRELATED, reply -> {}));
        } else if (everOpened
            && link.requests.hasSession()
            && Refusal.read(response).meansUnknownSession()) {
          link.dieOfLostSession();
          return;
        } else if (response.isFinalRefusal() && stream.lastId().isEmpty()) {
          return; // It offers no such stream.
        } else if (response.isFinalRefusal()) {
          stream = link.newEventStream(); // It has forgotten where we were.
        }
      } catch (Unreachable e) {
        throw e;
      } catch (IOException e) {
        answered.complete(null);
      }
      pause = link.launcher.clock.millis() - start > LONGEST_PAUSE_MILLIS ? 0 : pause;
      Thread.sleep(Math.max(pause, stream.retryMillis(0)));
    }
  }
}
