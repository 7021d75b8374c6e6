package io.mcpvisor.internal.secret;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.spec.KeySpec;
import java.util.HexFormat;
import java.util.Map;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** A key that is derived from the text in a variable, for a machine with no desktop. */
record GivenKey(Map<String, String> environment) implements KeyHolder {
  private static final int ITERATIONS = 210_000;

  @Override
  public String title() {
    return "the variable " + ServerGuard.KEY_VARIABLE;
  }

  @Override
  public Json create(boolean mayPrompt) {
    return text().isEmpty()
        ? Json.MISSING
        : Json.object("salt", HexFormat.of().formatHex(KeyHolder.random(16)));
  }

  @Override
  public byte[] load(Json note, boolean mayPrompt) throws IOException {
    if (text().isEmpty()) {
      throw new IOException(
          "the secrets are encrypted, and "
              + title()
              + " is not set. Set it where mcpvisor starts");
    }
    try {
      KeySpec spec =
          new PBEKeySpec(
              text().toCharArray(),
              HexFormat.of().parseHex(note.get("salt").text()),
              ITERATIONS,
              8 * KEY_BYTES);
      return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512").generateSecret(spec).getEncoded();
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException("secret-key.json in the home is damaged", e);
    }
  }

  private String text() {
    return environment.getOrDefault(ServerGuard.KEY_VARIABLE, "").strip();
  }
}
