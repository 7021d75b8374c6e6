package io.mcpvisor.internal.home;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where a running gateway is, and the token that its control API wants. */
public record Address(long pid, String url, String token) {
  /** Null if the home has no address, or only that of a gateway that is gone. */
  public static @Nullable Address ofRunningGateway(Home home) throws IOException {
    Json json = home.address().read();
    if (!isSound(json) || ProcessHandle.of(json.get("pid").asLong(0)).isEmpty()) {
      return null;
    }
    return new Address(json.get("pid").asLong(0), json.get("url").text(), json.get("token").text());
  }

  public static boolean isSound(Json json) {
    return json.get("pid").asLong(0) > 0
        && json.get("url").isString()
        && json.get("token").isString();
  }

  public Json toJson() {
    return Json.object("pid", pid).with("url", url).with("token", token);
  }

  @Override
  public String toString() {
    return url + " (pid " + pid + ")";
  }
}
