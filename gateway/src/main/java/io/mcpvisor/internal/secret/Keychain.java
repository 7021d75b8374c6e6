package io.mcpvisor.internal.secret;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;

/** The Keychain of macOS, through {@code security}. */
record Keychain(Map<String, String> environment) implements KeyHolder {
  /** The exit code of {@code security} for errSecItemNotFound. */
  private static final int NOT_FOUND = 44;

  @Override
  public String title() {
    return "the Keychain";
  }

  @Override
  public boolean alwaysPrompts() {
    return true;
  }

  @Override
  public Json create(boolean mayPrompt) throws IOException {
    if (!tool().isInstalled() || tool().run(false, "", "default-keychain").code() != 0) {
      return Json.MISSING;
    }
    Json note = Json.object("id", UUID.randomUUID().toString());
    // With -i, the command comes from stdin. Its exit code is then unreliable, so the caller loads
    // the key to be sure.
    tool()
        .run(
            mayPrompt,
            "add-generic-password -s mcpvisor -a "
                + note.get("id").text()
                + " -w "
                + HexFormat.of().formatHex(KeyHolder.random(KEY_BYTES))
                + "\n",
            "-i");
    return note;
  }

  @Override
  public byte[] load(Json note, boolean mayPrompt) throws IOException {
    SystemTool.Exit found =
        tool()
            .run(
                mayPrompt,
                "",
                "find-generic-password",
                "-s",
                "mcpvisor",
                "-a",
                note.get("id").text(),
                "-w");
    if (found.code() != 0) {
      throw new IOException(
          found.code() == NOT_FOUND
              ? "the Keychain does not have the key. Unlock it. If the key is lost, delete secret-key.json in the home, and set each secret again"
              : "the Keychain is locked, or has refused. Run: security unlock-keychain && mcpvisor secret unlock");
    }
    return KeyHolder.parseKey(found.output());
  }

  private SystemTool tool() {
    return new SystemTool("security", environment);
  }
}
