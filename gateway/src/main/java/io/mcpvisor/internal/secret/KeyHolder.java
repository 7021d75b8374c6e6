package io.mcpvisor.internal.secret;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.HexFormat;

/**
 * A place that holds the key to the secrets. Each method blocks for a limited time, and throws with
 * a clause for the user.
 */
interface KeyHolder {
  int KEY_BYTES = 32;

  /** Returns what the user knows this place as. */
  String title();

  /**
   * Makes and keeps a new key. Returns what {@link #load} needs to find it, or missing if this
   * machine has no such place.
   */
  Json create(boolean mayPrompt) throws IOException;

  byte[] load(Json note, boolean mayPrompt) throws IOException;

  /** Returns whether an attempt to load the key can show a prompt even if none is wanted. */
  default boolean alwaysPrompts() {
    return false;
  }

  static byte[] random(int length) {
    byte[] bytes = new byte[length];
    new SecureRandom().nextBytes(bytes);
    return bytes;
  }

  static byte[] parseKey(String hex) throws IOException {
    if (!hex.matches("\\p{XDigit}{" + 2 * KEY_BYTES + "}")) {
      throw new IOException("the key to the secrets is damaged");
    }
    return HexFormat.of().parseHex(hex);
  }
}
