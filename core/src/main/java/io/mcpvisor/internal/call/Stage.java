package io.mcpvisor.internal.call;

/**
 * Something that happens to a call before its outcome. A call that is sent at once has no stages.
 */
public enum Stage {
  /** It waits for a person's approval. */
  HELD,
  APPROVED,
  /** It waits for a server that is starting or busy. */
  WAITING,
  /** It waits for a server that has failed. */
  WAITING_FOR_RESTART,
  /** It has been sent, after a wait. */
  SENT,
  /** It has been sent again, although the server may have acted on it. */
  REPLAYED
}
