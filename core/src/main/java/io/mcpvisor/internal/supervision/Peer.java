package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.catalog.Greeting;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.link.Loss;
import io.mcpvisor.internal.wire.Message;
import io.mcpvisor.internal.wire.RequestMeta;
import java.util.function.Consumer;

/** A connection whose handshake is done. It words each request as the server's revision wants. */
record Peer(Connection connection, Greeting greeting, Offering offering) {
  boolean isStateless() {
    return greeting.revision().isStateless();
  }

  /** A request of our own. */
  Connection.Request request(
      String method, Json params, Consumer<Message> onReply, Consumer<Loss> onLoss) {
    Message request = Message.of(method, params);
    if (isStateless()) {
      request = RequestMeta.add(request, greeting.revision(), offering.capabilities(), null);
    }
    return connection.request(request, onReply, onLoss);
  }

  /** A caller's request. */
  Connection.Request forward(Message request, Caller caller, Connection.Awaiter awaiter) {
    if (!isStateless()) {
      return connection.request(RequestMeta.remove(request), awaiter);
    }
    return connection.request(
        RequestMeta.add(
            request, greeting.revision(), offering.capabilities(caller), caller.logLevel()),
        awaiter);
  }
}
