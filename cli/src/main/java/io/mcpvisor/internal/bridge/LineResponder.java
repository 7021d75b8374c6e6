package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Message;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers the requests of one line: one, or the batch that 2025-03-26 allows. */
final class LineResponder implements Responder {
  private final ClientPipes pipes;
  private final @Nullable List<Json> batch;
  private final Runnable onEnd;

  /** One more than the requests that are open, until {@link #noMore}. */
  private int open = 1;

  LineResponder(ClientPipes pipes, boolean isBatch, Runnable onEnd) {
    this.pipes = pipes;
    this.batch = isBatch ? new ArrayList<>() : null;
    this.onEnd = onEnd;
  }

  void expectOne() {
    open++;
  }

  void noMore() {
    endOne();
  }

  @Override
  public boolean send(Message message) {
    pipes.push(message);
    return true;
  }

  @Override
  public void reply(Message reply) {
    if (batch == null) {
      pipes.push(reply);
    } else {
      batch.add(reply.json());
    }
    endOne();
  }

  @Override
  public void drop(Json id) {
    endOne();
  }

  @Override
  public void onDisconnect(Runnable action) {}

  private void endOne() {
    if (--open == 0) {
      if (batch != null && !batch.isEmpty()) {
        pipes.send(Json.of(batch));
      }
      onEnd.run();
    }
  }
}
