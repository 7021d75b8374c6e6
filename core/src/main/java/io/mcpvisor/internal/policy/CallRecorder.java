package io.mcpvisor.internal.policy;

/** Is told of tool calls, on each call's own executor. It must not block. */
@FunctionalInterface
public interface CallRecorder {
  /** Reports a call that has been routed, held or approved. It is not sent before this returns. */
  default void opened(CallRecord call) {}

  void ended(CallRecord call);
}
