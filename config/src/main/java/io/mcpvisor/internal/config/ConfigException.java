package io.mcpvisor.internal.config;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.text.Text;

/**
 * Something in a config file that cannot be used. The text has the place, the cause and the cure.
 */
public final class ConfigException extends Exception {
  ConfigException(String message) {
    super(Text.printable(message), null, false, false);
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
