package io.mcpvisor.internal.oauth;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.text.Text;

/** A login or a renewal that has failed. The text has the cause and the cure, and no secret. */
public final class LoginException extends Exception {
  private final boolean mayPass;

  LoginException(String why) {
    this(why, false);
  }

  /** If it {@code mayPass}, the same may work later. */
  LoginException(String why, boolean mayPass) {
    super(Text.printable(why), null, false, false);
    this.mayPass = mayPass;
  }

  boolean mayPass() {
    return mayPass;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
