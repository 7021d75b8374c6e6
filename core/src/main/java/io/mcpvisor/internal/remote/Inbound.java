package io.mcpvisor.internal.remote;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.link.Cause;
import io.mcpvisor.internal.link.Link;
import io.mcpvisor.internal.link.Loss;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.system.LegacyText;
import io.mcpvisor.internal.wire.BrokenReply;
import io.mcpvisor.internal.wire.Message;
import io.mcpvisor.internal.wire.Pieces;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Turns what a remote server sends on one response into the link's events. */
final class Inbound implements EventStream.Listener {
  private final RemoteLink link;
  private final long request;
  private final Consumer<Message> beforeReply;
  private boolean settled;

  /** For the response to one request, or to {@link Link#UNRELATED}. */
  Inbound(RemoteLink link, long request, Consumer<Message> beforeReply) {
    this.link = link;
    this.request = request;
    this.beforeReply = beforeReply;
  }

  /** Whether the request has had its reply, or has been told that it gets none. */
  boolean isSettled() {
    return settled;
  }

  /** Reads a body that is one JSON value. */
  void readJson(InputStream body) throws IOException, InterruptedException {
    Pieces pieces = new Pieces(link.budget());
    try {
      for (byte[] piece = body.readNBytes(64 << 10);
          piece.length > 0;
          piece = body.readNBytes(64 << 10)) {
        boolean tooLong =
            (long) pieces.size() + piece.length > link.settings.get(Setting.MAX_MESSAGE_SIZE);
        if (tooLong || !pieces.addPatiently(piece)) {
          lose(request, link.budget().refusal(tooLong, link.settings));
          return;
        }
      }
      deliver(pieces.join(), true);
    } finally {
      pieces.clear();
    }
  }

  @Override
  public void event(String name, byte[] data) {
    if (name.equals("message")) {
      deliver(data, false);
    }
  }

  @Override
  public void dropped(String head, String tail, boolean tooLong) {
    String why = link.budget().refusal(tooLong, link.settings);
    link.events.warned("dropped a message that " + why);
    BrokenReply.idOf(head, tail).ifPresent(id -> lose(id, why));
  }

  private void deliver(byte[] text, boolean isWholeBody) {
    try {
      Json value = parse(text);
      for (Json item : value.isArray() ? value.items() : List.of(value)) {
        Message message = Message.of(item);
        if (message.isReply() && request != Link.UNRELATED && !settled) {
          // It came on this request's own response, whatever the server has made of the id.
          settled =
              !message.id().isPresent()
                  || message.id().toString().replace("\"", "").equals(Long.toString(request));
          if (settled) {
            beforeReply.accept(message);
          }
        }
        link.events.received(message, request);
      }
    } catch (JsonException | Message.Malformed e) {
      String why = "cannot be read: " + e.getMessage();
      OptionalLong id = isWholeBody ? OptionalLong.of(request) : BrokenReply.idOf(text);
      id.ifPresentOrElse(
          lost -> lose(lost, why),
          () -> link.events.printed(link.explain("(an event that " + why + ")").summary()));
    }
  }

  /** A server that writes in a legacy code page loses a few letters, not its reply. */
  private Json parse(byte[] text) throws JsonException {
    try {
      return Json.parse(text, link.settings.get(Setting.MAX_NESTING));
    } catch (JsonException e) {
      byte[] repaired = e.isPastLimit() ? null : LegacyText.repaired(text);
      if (repaired == null) {
        throw e;
      }
      return parse(repaired);
    }
  }

  private void lose(long id, String why) {
    settled |= id == request;
    link.events.lost(id, new Loss(Loss.Kind.UNUSABLE_REPLY, Cause.of("its reply " + why)));
  }
}
