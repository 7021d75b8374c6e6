package io.mcpvisor.internal.call;

import io.mcpvisor.internal.transport.FailureCause;

/**
 * The authenticated identity behind a request.
 *
 * @param id equal for principals that may use each other's sessions
 * @param trusted whether it may read what servers print, and name any folder
 */
public record Principal(String id, String name, boolean trusted) {
  /** The principal where no token is asked for. No token's name has brackets. */
  public static final Principal ANYONE = new Principal("", "(anonymous)", true);

  public static final Principal OWNER = new Principal("", "(owner)", true);

  /**
   * It has an id of its own, so that no client shares the session in which a person tries tools.
   */
  public static final Principal DASHBOARD = new Principal("(dashboard)", "(dashboard)", true);

  /** Returns the name of the client's token, or "" if it has none. */
  public String token() {
    return trusted ? "" : name;
  }

  public boolean is(Principal other) {
    return id.equals(other.id);
  }

  /** Returns the cause without its stderr, unless this principal is trusted. */
  public FailureCause redact(FailureCause cause) {
    return trusted
        ? cause
        : new FailureCause(cause.summary(), cause.exitCode(), cause.signal(), "");
  }
}
