package io.mcpvisor.internal.config.dialect;

import io.mcpvisor.internal.settings.Setting;
import java.util.List;
import java.util.stream.Stream;

/** The keys of a server's entry in mcpvisor's own dialect. */
public final class EntryKeys {
  /** The keys that identify a server. Two entries that agree on these are the same server. */
  public static final List<String> IDENTITY =
      List.of("command", "args", "env", "envFile", "cwd", "url", "headers");

  public static final List<String> ALL =
      Stream.of(
              IDENTITY,
              List.of(
                  "type",
                  "transport",
                  "caFile",
                  "oauth",
                  "auth",
                  "timeout",
                  "enabled",
                  SandboxKeys.ENABLED,
                  SandboxKeys.LISTS,
                  UnsetVariables.KEY),
              Setting.OF_A_SERVER.stream().map(Setting::name).toList())
          .flatMap(List::stream)
          .toList();

  private EntryKeys() {}
}
