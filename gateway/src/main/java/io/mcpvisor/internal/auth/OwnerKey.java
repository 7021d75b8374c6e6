package io.mcpvisor.internal.auth;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.session.SessionIdSigner;
import io.mcpvisor.internal.storage.StoredFile;
import java.io.IOException;
import java.util.HexFormat;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The secret with which a person decides. It outlasts the gateway, so the dashboard's tokens, which
 * are derived from it, do too. Deleting its file and restarting the gateway revokes them all.
 */
public record OwnerKey(String text) {
  /**
   * Reads the key, and creates it if there is none. Only the gateway that holds the home may call
   * this. Blocks.
   */
  public static OwnerKey loadOrCreate(StoredFile file, Consumer<String> warnings)
      throws IOException {
    Json saved = file.load(json -> json.get("key").text().matches("[0-9a-f]{64}"), warnings);
    OwnerKey key =
        new OwnerKey(saved.isMissing() ? AdminCredentials.newSecret() : saved.get("key").text());
    if (saved.isMissing()) {
      key.save(file);
    }
    return key;
  }

  /** Returns null if the gateway is of a release that has no key. Blocks. */
  public static @Nullable OwnerKey read(StoredFile file) throws IOException {
    Json saved = file.read();
    return saved.isMissing() ? null : new OwnerKey(saved.get("key").text());
  }

  public void save(StoredFile file) throws IOException {
    file.write(Json.object("key", text));
  }

  String sign(String claims) {
    return SessionIdSigner.digest(HexFormat.of().parseHex(text), claims);
  }

  @Override
  public String toString() {
    return "the owner's key";
  }
}
