package io.mcpvisor.internal.config.file;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.os.Platform;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the user's folders on each platform. */
public final class UserFolders {

  private UserFolders() {}

  /** Returns mcpvisor's home, the folder for its state and its log. */
  public static Path state(Map<String, String> environment) {
    return folder(environment, "LOCALAPPDATA", "XDG_STATE_HOME", ".local/state");
  }

  /** Returns the folder for credentials, which replicas of a gateway share. */
  public static Path shared(Map<String, String> environment) {
    return requireNonNullElse(variable(environment, "MCPVISOR_SHARED"), state(environment));
  }

  /** Returns mcpvisor's own config file. */
  public static Path configFile(Map<String, String> environment) {
    return folder(environment, "APPDATA", "XDG_CONFIG_HOME", ".config").resolve("mcp.json");
  }

  /** Returns the folder in which desktop programs keep their settings. */
  public static Path applications(Map<String, String> environment) {
    if (Platform.CURRENT == Platform.MAC) {
      return home(environment).resolve("Library/Application Support");
    }
    return requireNonNullElse(
        variable(environment, Platform.isWindows() ? "APPDATA" : "XDG_CONFIG_HOME"),
        home(environment).resolve(".config"));
  }

  /** Returns the folder for what mcpvisor can make again. */
  public static Path cache(Map<String, String> environment) {
    return requireNonNullElse(
            variable(environment, "XDG_CACHE_HOME"),
            home(environment)
                .resolve(Platform.CURRENT == Platform.MAC ? "Library/Caches" : ".cache"))
        .resolve("mcpvisor");
  }

  public static Path home(Map<String, String> environment) {
    Path home = variable(environment, Platform.isWindows() ? "USERPROFILE" : "HOME");
    return home != null ? home : Path.of(System.getProperty("user.home"));
  }

  private static Path folder(
      Map<String, String> environment, String onWindows, String xdg, String xdgDefault) {
    Path chosen = variable(environment, "MCPVISOR_HOME");
    if (chosen != null) {
      return chosen;
    } else if (Platform.CURRENT == Platform.MAC) {
      return home(environment).resolve("Library/Application Support/mcpvisor");
    }
    Path base = variable(environment, Platform.isWindows() ? onWindows : xdg);
    return (base != null ? base : home(environment).resolve(xdgDefault)).resolve("mcpvisor");
  }

  public static @Nullable Path variable(Map<String, String> environment, String name) {
    String value = environment.getOrDefault(name, "");
    return value.isEmpty() ? null : Path.of(value).toAbsolutePath().normalize();
  }
}
