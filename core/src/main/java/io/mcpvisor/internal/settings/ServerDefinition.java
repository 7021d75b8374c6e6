package io.mcpvisor.internal.settings;

import io.mcpvisor.internal.text.Text;
import java.util.Map;

/**
 * All that makes one server what it is. Equal definitions can share a process.
 *
 * @param variables those that were expanded into it, whose names may mark their values as secret
 */
public record ServerDefinition(
    String name, Endpoint endpoint, Settings settings, Map<String, String> variables) {
  public ServerDefinition(String name, Endpoint endpoint, Settings settings) {
    this(name, endpoint, settings, Map.of());
  }

  public boolean isRemote() {
    return endpoint instanceof Endpoint.Remote;
  }

  /** Changes when the server may have become another program, and gives away no secret. */
  public String fingerprint() {
    return Text.sha256(endpoint.toString());
  }
}
