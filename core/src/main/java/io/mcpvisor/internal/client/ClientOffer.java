package io.mcpvisor.internal.client;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Revision;

/**
 * What a client says of itself, in {@code initialize} or in each request.
 *
 * @param info its {@code clientInfo}; missing if that is not known
 * @param meta the {@link RequestMeta#ofApplication own part} of the {@code _meta} of its {@code
 *     initialize}, or missing
 */
public record ClientOffer(Revision revision, Json capabilities, Json info, Json meta) {
  /**
   * Returns the part on which a server's lists may well depend.
   *
   * @param hasWorkspace whether the server is told of roots even if the client declares none
   */
  public Json listKey(boolean hasWorkspace) {
    return Json.object("stateless", revision.isStateless())
        .with(
            "capabilities",
            hasWorkspace && !capabilities.has("roots")
                ? capabilities.with("roots", Json.EMPTY_OBJECT)
                : capabilities);
  }

  /** Returns the part that a server's handshake depends on. */
  public Json key() {
    return Json.object("revision", revision.date()).with("capabilities", capabilities);
  }
}
