package io.mcpvisor.internal.secret;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Dpapi;
import java.io.IOException;
import java.util.HexFormat;

/** A key that Windows has encrypted for this user. */
final class WindowsKey implements KeyHolder {
  @Override
  public String title() {
    return "Windows' DPAPI";
  }

  @Override
  public Json create(boolean mayPrompt) throws IOException {
    return Json.object(
        "protected", HexFormat.of().formatHex(Dpapi.protect(KeyHolder.random(KEY_BYTES))));
  }

  @Override
  public byte[] load(Json note, boolean mayPrompt) throws IOException {
    try {
      return Dpapi.unprotect(HexFormat.of().parseHex(note.get("protected").text()));
    } catch (IOException | IllegalArgumentException e) {
      throw new IOException(
          "Windows cannot decrypt the key for this user. If it is lost, delete secret-key.json in the home, and set each secret again",
          e);
    }
  }
}
