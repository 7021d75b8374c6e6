package io.mcpvisor.internal.secret;

import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The Secret Service of Linux desktops, such as GNOME Keyring or KWallet, through {@code
 * secret-tool}.
 */
record SecretService(Map<String, String> environment) implements KeyHolder {
  private static final String TOOL = "secret-tool";
  private static final String BUS = "DBUS_SESSION_BUS_ADDRESS";
  private static final Pattern VALUE = Pattern.compile("(?m)^secret = (.*)$");
  private static final Pattern ITEM = Pattern.compile("(?m)^\\[/.*]$");

  @Override
  public String title() {
    return "the Secret Service";
  }

  @Override
  public Json create(boolean mayPrompt) throws IOException {
    String bus = ownBus();
    String id = UUID.randomUUID().toString();
    if (bus.isEmpty() || !tool(bus).isInstalled() || search(bus, id, false).code() != 0) {
      return Json.MISSING;
    }
    String key = HexFormat.of().formatHex(KeyHolder.random(KEY_BYTES));
    if (tool(bus)
            .run(mayPrompt, key, "store", "--label=mcpvisor", "application", "mcpvisor", "id", id)
            .code()
        != 0) {
      throw new IOException(
          "the Secret Service has refused a new key. Its keyring may be locked or missing. Unlock it, or set "
              + ServerGuard.KEY_VARIABLE);
    }
    return Json.object("id", id).with("bus", bus);
  }

  /**
   * A gateway that a client has started may lack the variables of the desktop, so the note has the
   * bus too.
   */
  @Override
  public byte[] load(Json note, boolean mayPrompt) throws IOException {
    String problem =
        "the Secret Service, which has the key, cannot be reached. Log in to your desktop";
    for (String bus :
        Stream.of(ownBus(), note.get("bus").text())
            .filter(each -> !each.isEmpty())
            .distinct()
            .toList()) {
      SystemTool.Exit found = search(bus, note.get("id").text(), mayPrompt);
      Matcher value = VALUE.matcher(found.output());
      if (value.find()) {
        return KeyHolder.parseKey(value.group(1));
      } else if (ITEM.matcher(found.output()).find()) {
        throw new IOException("your keyring is locked. Unlock it, or run: mcpvisor secret unlock");
      } else if (found.code() == 0) {
        problem =
            "the Secret Service does not show the key. Unlock your keyring. If the key is lost, delete secret-key.json in the home, and set each secret again";
      }
    }
    throw new IOException(problem);
  }

  /** Unlike {@code lookup}, {@code search} shows no prompt unless it is told to unlock. */
  private SystemTool.Exit search(String bus, String id, boolean unlock) throws IOException {
    return tool(bus)
        .run(
            unlock,
            "",
            "search",
            unlock ? "--unlock" : "--all",
            "application",
            "mcpvisor",
            "id",
            id);
  }

  private SystemTool tool(String bus) {
    Map<String, String> variables = new HashMap<>(environment);
    variables.put(BUS, bus);
    return new SystemTool(TOOL, variables);
  }

  private String ownBus() {
    Path runtime = UserFolders.variable(environment, "XDG_RUNTIME_DIR");
    return environment.getOrDefault(
        BUS,
        runtime != null && Files.exists(runtime.resolve("bus"))
            ? "unix:path=" + runtime.resolve("bus")
            : "");
  }
}
