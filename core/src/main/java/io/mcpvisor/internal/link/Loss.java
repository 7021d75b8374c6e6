package io.mcpvisor.internal.link;

/** Why one request will get no reply, and what became of it. */
public record Loss(Kind kind, Cause cause) {
  /** What became of the request. */
  public enum Kind {
    /** The server never had it. */
    UNDELIVERED,
    /** The server turned it down unread, and would do so again. */
    REFUSED,
    /** The server had it, and died or was cut off. */
    INTERRUPTED,
    /** The server answered, but not in a way that can be passed on. */
    UNUSABLE_REPLY
  }
}
