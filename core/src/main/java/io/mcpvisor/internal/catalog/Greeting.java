package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Revision;

/** What a server said of itself in its handshake. */
public record Greeting(Revision revision, Json capabilities, Json serverInfo, String instructions) {
  public boolean offers(String capability) {
    return capabilities.get(capability).isPresent();
  }

  public boolean offers(String capability, String feature) {
    return capabilities.get(capability).get(feature).isTrue();
  }

  public Greeting withCapabilities(Json changed) {
    return new Greeting(revision, changed, serverInfo, instructions);
  }
}
