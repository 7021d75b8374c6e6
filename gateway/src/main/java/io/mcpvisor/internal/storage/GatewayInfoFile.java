package io.mcpvisor.internal.storage;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The content of {@code gateway.json}, from which commands find a running gateway.
 *
 * @param url the URL for commands, which is on loopback and has no TLS
 * @param publicUrl the URL for clients, which is usually the same
 * @param token the owner's token, for the control API
 * @param folder the gateway's working folder
 * @param arguments the arguments of {@code serve} that would start the same gateway again
 * @param attach where {@code attach} connects, or null for a gateway of release 0.1.0
 * @param attachOnly whether {@code attach} started the gateway, which then serves no config and no
 *     {@code /mcp}
 * @param version the gateway's release, or "" for 0.1.0, which did not write it
 */
public record GatewayInfoFile(
    long pid,
    String url,
    String publicUrl,
    String token,
    String config,
    String folder,
    List<String> arguments,
    @Nullable Attach attach,
    boolean attachOnly,
    String version) {
  /** A port on loopback, and the secrets with which each side proves that it can read the home. */
  public record Attach(int port, String entrySecret, String gatewaySecret) {
    /** Returns null if the gateway accepts no attached servers. */
    public static @Nullable Attach of(Json address) {
      long port = address.get("attachPort").asLong(0);
      return port < 1 || port > 65_535
          ? null
          : new Attach(
              (int) port, address.get("entrySecret").text(), address.get("gatewaySecret").text());
    }
  }

  /** Returns null if the file is missing or invalid, or if its gateway is no longer running. */
  public static @Nullable GatewayInfoFile ofRunningGateway(Home home) throws IOException {
    return ofRunningGateway(home, home.address().read());
  }

  /** Does the same with a file that has been read already. */
  public static @Nullable GatewayInfoFile ofRunningGateway(Home home, Json json) {
    long pid = json.get("pid").asLong(0);
    // Never test a lock that this process holds, because closing the test's channel releases it.
    if (!isSound(json)
        || (pid != ProcessHandle.current().pid() && !home.isTaken())
        || ProcessHandle.of(pid).isEmpty()) {
      return null;
    }
    return new GatewayInfoFile(
        pid,
        json.get("url").text(),
        json.get("publicUrl").text(),
        json.get("token").text(),
        json.get("config").text(),
        json.get("folder").text(),
        json.get("arguments").items().stream().map(Json::text).toList(),
        Attach.of(json),
        json.get("attachOnly").isTrue(),
        json.get("version").text());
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
        .with("arguments", arguments)
        .with("attachPort", attach == null ? null : attach.port)
        .with("entrySecret", attach == null ? null : attach.entrySecret)
        .with("gatewaySecret", attach == null ? null : attach.gatewaySecret)
        .with("attachOnly", attachOnly)
        .with("version", version);
  }

  @Override
  public String toString() {
    return publicUrl + " (pid " + pid + ")";
  }
}
