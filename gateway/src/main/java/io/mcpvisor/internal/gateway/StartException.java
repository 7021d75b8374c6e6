package io.mcpvisor.internal.gateway;

/** Why a gateway cannot start. The text has the cause and the cure. */
public final class StartException extends Exception {
  private final boolean wrongUsage;

  StartException(String message) {
    this(message, false);
  }

  StartException(String message, boolean wrongUsage) {
    super(message, null, false, false);
    this.wrongUsage = wrongUsage;
  }

  /** Whether its settings are at fault, and not the machine. */
  public boolean isWrongUsage() {
    return wrongUsage;
  }
}
