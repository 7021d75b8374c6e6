package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The messages in a POST: one, or the batch that 2025-03-26 allows. */
record PostBody(List<Message> messages, boolean isBatch) {
  private static final int MAX_BATCH = 1024;

  /** Parses the body. If it is not JSON-RPC, responds with 400 and returns null. */
  static @Nullable PostBody read(Exchange exchange, Settings limits) {
    Json json;
    try {
      json = Json.parse(exchange.takeBody(), limits.get(Setting.MAX_NESTING));
    } catch (JsonException e) {
      return e.isPastLimit()
          ? refuse(
              exchange,
              ErrorCode.INVALID_REQUEST,
              "The message is refused: " + e.getMessage() + ".")
          : refuse(
              exchange,
              ErrorCode.PARSE_ERROR,
              "The body is not valid JSON: "
                  + e.getMessage()
                  + ". Send one JSON-RPC message, in UTF-8.");
    }
    List<Json> items = json.isArray() ? json.items() : List.of(json);
    if (items.isEmpty() || items.size() > MAX_BATCH) {
      return refuse(
          exchange,
          ErrorCode.INVALID_REQUEST,
          "A batch must hold from 1 to " + MAX_BATCH + " messages.");
    }
    List<Message> messages = new ArrayList<>(items.size());
    try {
      for (Json item : items) {
        messages.add(Message.of(item));
      }
    } catch (Message.Malformed e) {
      exchange.respond(400, e.refusalOf(json).json());
      return null;
    }
    return new PostBody(messages, json.isArray());
  }

  Message first() {
    return messages.get(0);
  }

  int requests() {
    int requests = 0;
    for (Message message : messages) {
      requests += message.isRequest() ? 1 : 0;
    }
    return requests;
  }

  List<Json> requestIds() {
    return messages.stream().filter(Message::isRequest).map(Message::id).toList();
  }

  /** Hands every message to the dispatcher. */
  void dispatch(Dispatcher dispatcher, RequestContext context, Responder responder) {
    for (Message message : messages) {
      if (message.isRequest()) {
        dispatcher.request(context, message, responder);
      } else {
        dispatcher.receive(context, message);
      }
    }
  }

  private static @Nullable PostBody refuse(Exchange exchange, int code, String why) {
    exchange.respond(400, Message.error(Json.NULL, code, why).json());
    return null;
  }
}
