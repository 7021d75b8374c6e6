package io.mcpvisor.internal.home;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A running gateway, as commands find it.
 *
 * @param url where they reach it: on loopback, and without TLS
 * @param publicUrl where clients do, which as a rule is the same
 * @param token what its control API wants
 * @param folder its working folder
 * @param arguments those of {@code serve} that would start it again as it is
 */
public record Address(
    long pid,
    String url,
    String publicUrl,
    String token,
    String config,
    String folder,
    List<String> arguments) {
  /** Null if the home has no address, or only that of a gateway that is gone. */
  public static @Nullable Address ofRunningGateway(Home home) throws IOException {
    Json json = home.address().read();
    long pid = json.get("pid").asLong(0);
    // Testing a lock that this very process holds would let go of it.
    if (!isSound(json)
        || (pid != ProcessHandle.current().pid() && !home.isTaken())
        || ProcessHandle.of(pid).isEmpty()) {
      return null;
    }
    return new Address(
        pid,
        json.get("url").text(),
        json.get("publicUrl").text(),
        json.get("token").text(),
        json.get("config").text(),
        json.get("folder").text(),
        json.get("arguments").items().stream().map(Json::text).toList());
  }

  public static boolean isSound(Json json) {
    return json.get("pid").asLong(0) > 0
        && json.get("url").isString()
        && json.get("token").isString();
  }

  public Json toJson() {
    return Json.object("pid", pid)
        .with("url", url)
        .with("publicUrl", publicUrl)
        .with("token", token)
        .with("config", config)
        .with("folder", folder)
        .with("arguments", arguments);
  }

  @Override
  public String toString() {
    return publicUrl + " (pid " + pid + ")";
  }
}
