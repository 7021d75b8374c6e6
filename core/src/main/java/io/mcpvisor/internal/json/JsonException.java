package io.mcpvisor.internal.json;

import static java.util.Objects.requireNonNull;

/** Text that is not JSON, or that is past a limit. */
public final class JsonException extends Exception {
  private final boolean pastLimit;

  JsonException(String message, boolean pastLimit) {
    // Servers print noise all day; a stack trace for each line would tell nothing.
    super(message, null, false, false);
    this.pastLimit = pastLimit;
  }

  public boolean isPastLimit() {
    return pastLimit;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
