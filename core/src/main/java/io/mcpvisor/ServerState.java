package io.mcpvisor;

import java.util.Locale;

/** What a server is doing. */
public enum ServerState {
  /** Switched off in its settings. It is never started. */
  DISABLED,
  /** Not running: it starts on first use, or was stopped. */
  IDLE,
  /** Its first start is under way. */
  STARTING,
  /** It takes calls. */
  READY,
  /** Alive, but it misses probes. */
  UNRESPONSIVE,
  /** It died, and is starting again or waiting to. */
  RESTARTING,
  /** The quick attempts to start it are used up. */
  FAILED,
  /** It waits for a login, and is not tried again until then. */
  NEEDS_AUTH,
  /** Its settings are wrong. */
  INVALID;

  /** {@return whether someone should look at a server in this state} */
  public boolean isFault() {
    return compareTo(READY) > 0;
  }

  /** Returns the name that people and JSON see, such as {@code needs-auth}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
