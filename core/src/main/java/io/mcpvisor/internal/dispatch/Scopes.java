package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.wire.Message;

/** Finds the processes that are a client's own, where a view has servers that are not shared. */
public interface Scopes {
  /** For a view whose servers are the client's already. */
  Scopes SETTLED =
      new Scopes() {
        @Override
        public boolean needsRoots(Client client, Message request) {
          return false;
        }

        @Override
        public void setRoots(Client client, Json roots) {}

        @Override
        public View viewOf(Client client) {
          return client.view();
        }
      };

  /** Whether the client must be asked for its roots before this message can be dealt with. */
  boolean needsRoots(Client client, Message request);

  /** Takes the client's answer; missing if it gave none. */
  void setRoots(Client client, Json roots);

  /** A request, with no folder in its answers to a server that its client may not name. */
  default Message confined(Client client, Message request) {
    return request;
  }

  View viewOf(Client client);
}
