package io.mcpvisor.internal.cli;

import org.jspecify.annotations.Nullable;

/** Ends a command with an exit code, and a message that names the cause and the cure. */
final class Exit extends RuntimeException {
  static final int FINE = 0;
  static final int FAULT = 1;
  static final int USAGE = 2;
  static final int NO_GATEWAY = 3;

  final int code;

  Exit(int code, @Nullable String message) {
    super(message, null, false, false);
    this.code = code;
  }
}
