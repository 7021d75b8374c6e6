package io.mcpvisor.internal.auth;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.registry.ServerRegistry;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.util.List;

/** The servers that the sender of a request may use. */
public sealed interface Grant permits Token, Grant.BuiltInGrant {
  /** The grants of senders that have no client token. Each covers all servers or none. */
  enum BuiltInGrant implements Grant {
    /**
     * The token in {@code gateway.json}. {@code proxy} has it too, so it cannot decide anything.
     */
    OWNER,
    /** The owner's key, which only the commands that a person runs read. */
    OWNER_KEY,
    /** A dashboard that was opened with the owner's key. */
    PAGE,
    /**
     * A dashboard that was opened with the owner's token alone. It shows all, and can only restart
     * servers.
     */
    VIEWING_PAGE,
    /** A sender with no token, on a gateway that requires none. */
    ANYONE,
    /**
     * A sender with no token, on a gateway that requires one. It gets only the overall health and
     * the dashboard's static files.
     */
    UNAUTHENTICATED;

    @Override
    public Principal principal() {
      return this == PAGE ? Principal.DASHBOARD : isOwner() ? Principal.OWNER : Principal.ANYONE;
    }

    @Override
    public boolean covers(ServerDefinition server) {
      return this != UNAUTHENTICATED && this != VIEWING_PAGE;
    }
  }

  /** Returns whether this may see causes, logs, calls and attached servers. */
  default boolean seesAll() {
    return isOwner() || this == BuiltInGrant.PAGE || this == BuiltInGrant.VIEWING_PAGE;
  }

  default boolean isOwner() {
    return this == BuiltInGrant.OWNER || this == BuiltInGrant.OWNER_KEY;
  }

  /** Returns whether this may approve calls, accept pins, switch servers and tools, and log in. */
  default boolean mayDecide() {
    return this == BuiltInGrant.OWNER_KEY || this == BuiltInGrant.PAGE;
  }

  Principal principal();

  boolean covers(ServerDefinition server);

  /** Returns whether it takes a tag for this grant to cover the server. */
  default boolean dependsOnTags(String server) {
    return false;
  }

  /** Returns the servers that this grant covers, in the order of the config. */
  default List<ConfiguredServer> among(ServerRegistry servers) {
    return servers.all().stream().filter(server -> covers(server.definition())).toList();
  }
}
