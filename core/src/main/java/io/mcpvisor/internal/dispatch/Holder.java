package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.link.Cause;

/**
 * Whose session it is.
 *
 * @param id the same for those who may use each other's sessions
 * @param trusted whether it may read what servers print, and name any folder
 */
public record Holder(String id, String name, boolean trusted) {
  /** Where nobody is asked for a token. No token's name has brackets. */
  public static final Holder ANYONE = new Holder("", "(anonymous)", true);

  public static final Holder OWNER = new Holder("", "(owner)", true);

  public boolean is(Holder other) {
    return id.equals(other.id);
  }

  /** As much of a cause as it may see. */
  Cause view(Cause cause) {
    return trusted ? cause : new Cause(cause.summary(), cause.exitCode(), cause.signal(), "");
  }
}
