package io.mcpvisor.internal.oauth;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.text.Text;

/** A login or a renewal that has failed. The text has the cause and the cure, and no secret. */
public final class LoginException extends Exception {
  /** What it means for the login. */
  enum Kind {
    PASSING,
    REFUSED,
    GRANT_IS_DEAD
  }

  final Kind kind;

  LoginException(String why) {
    this(why, Kind.REFUSED);
  }

  LoginException(String why, Kind kind) {
    super(Text.printable(why), null, false, false);
    this.kind = kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
