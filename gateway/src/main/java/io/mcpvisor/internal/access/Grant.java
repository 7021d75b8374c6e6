package io.mcpvisor.internal.access;

import io.mcpvisor.internal.dispatch.Holder;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.scope.Mounts;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.util.List;

/** What the sender of a request may reach. */
public sealed interface Grant permits Token, Grant.Blanket {
  /** All servers or none. */
  enum Blanket implements Grant {
    OWNER,
    /** With no token, where none is needed. */
    ANYONE,
    /** With no token, where one is needed. It may ask only whether the gateway is well. */
    STRANGER;

    @Override
    public Holder holder() {
      return this == OWNER ? Holder.OWNER : Holder.ANYONE;
    }

    @Override
    public boolean covers(ServerDefinition server) {
      return this != STRANGER;
    }
  }

  Holder holder();

  boolean covers(ServerDefinition server);

  /** In the order of the config. */
  default List<Mount> among(Mounts servers) {
    return servers.all().stream().filter(server -> covers(server.definition())).toList();
  }
}
