package io.mcpvisor.internal.supervision;

import java.time.Instant;
import java.util.Map;
import java.util.WeakHashMap;

/** Remembers which process each agent last knew, so that it hears once of a new one. */
final class RestartNotices {
  private final Map<Caller.History, Integer> lastKnown = new WeakHashMap<>();
  private int process;

  /** No state from before this time is left. */
  private Instant blankSince;

  RestartNotices(Instant createdAt) {
    this.blankSince = createdAt;
  }

  void processReplaced(Instant at) {
    process++;
    blankSince = at;
  }

  void toolCalled(Caller.History agent) {
    if (!lastKnown.containsKey(agent)) {
      boolean mayKnowEarlier =
          agent.unknownSince != null && agent.unknownSince.isBefore(blankSince);
      lastKnown.put(agent, mayKnowEarlier ? process - 1 : process);
    }
  }

  /** Whether this result must tell the agent; true once for each new process. */
  boolean isOwed(Caller.History agent) {
    Integer known = lastKnown.put(agent, process);
    return known != null && known != process;
  }
}
