package io.mcpvisor.internal.settings;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A mistake in the entry of a server that runs nevertheless, and the calls that it puts in doubt.
 *
 * @param message says where the mistake is, and how to mend it
 * @param intended the restrictions that can be read from the entry
 * @param inDoubt the restrictions that are unreadable, or that the entry would have changed
 */
public record Mistake(String message, Settings intended, Set<Setting<?>> inDoubt) {
  /** These settings decide whether a server runs, who shares its state, and what it knows. */
  private static final List<Setting<?>> OF_EVERY_CALL =
      List.of(Setting.DISABLED, Setting.SCOPE, Setting.ENV_FILTER, Setting.INHERIT_PARENT_ENV);

  public boolean coversEveryCall() {
    return OF_EVERY_CALL.stream().anyMatch(inDoubt::contains);
  }

  public boolean coversEveryTool() {
    return Stream.of(Setting.ENABLED_TOOLS, Setting.DISABLED_TOOLS, Setting.PIN)
        .anyMatch(inDoubt::contains);
  }
}
