package io.mcpvisor.internal.gateway;

/** The gateway cannot start. The text has the cause and the cure. */
public final class StartException extends Exception {
  StartException(String message) {
    super(message, null, false, false);
  }
}
