package io.mcpvisor.internal.home;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Where a running gateway is, the token that its control API wants, and the config that it serves.
 */
public record Address(long pid, String url, String token, String config) {
  /** Null if the home has no address, or only that of a gateway that is gone. */
  public static @Nullable Address ofRunningGateway(Home home) throws IOException {
    Json json = home.address().read();
    // Testing a lock that this very process holds would let go of it.
    if (!isSound(json)
        || (json.get("pid").asLong(0) != ProcessHandle.current().pid() && !home.isTaken())
        || ProcessHandle.of(json.get("pid").asLong(0)).isEmpty()) {
      return null;
    }
    return new Address(
        json.get("pid").asLong(0),
        json.get("url").text(),
        json.get("token").text(),
        json.get("config").text());
  }

  public static boolean isSound(Json json) {
    return json.get("pid").asLong(0) > 0
        && json.get("url").isString()
        && json.get("token").isString();
  }

  public Json toJson() {
    return Json.object("pid", pid).with("url", url).with("token", token).with("config", config);
  }

  @Override
  public String toString() {
    return url + " (pid " + pid + ")";
  }
}
