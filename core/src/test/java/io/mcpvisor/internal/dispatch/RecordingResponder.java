package io.mcpvisor.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import java.util.ArrayList;
import java.util.List;

/** Keeps all that a client would get for one request. */
public final class RecordingResponder implements Responder {
  public final List<Message> sent = new ArrayList<>();
  public final List<Message> replies = new ArrayList<>();
  public final List<Json> dropped = new ArrayList<>();
  private final List<Runnable> onDisconnect = new ArrayList<>();
  private boolean disconnected;

  public Message onlyReply() {
    assertThat(replies).hasSize(1);
    return replies.get(0);
  }

  public void disconnect() {
    disconnected = true;
    onDisconnect.forEach(Runnable::run);
  }

  @Override
  public boolean send(Message message) {
    return !disconnected && sent.add(message);
  }

  @Override
  public void reply(Message reply) {
    replies.add(reply);
  }

  @Override
  public void drop(Json id) {
    dropped.add(id);
  }

  @Override
  public void onDisconnect(Runnable action) {
    onDisconnect.add(action);
  }
}
