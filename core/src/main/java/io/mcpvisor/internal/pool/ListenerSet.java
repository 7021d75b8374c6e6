package io.mcpvisor.internal.pool;

import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Passes a server's events to each listener once, however many leases it has. Thread-safe. */
final class ListenerSet implements SupervisorListener {
  private final Map<SupervisorListener, Integer> leases = new ConcurrentHashMap<>();

  void add(SupervisorListener listener) {
    leases.merge(listener, 1, Integer::sum);
  }

  /**
   * Removes one lease, and returns whether it was the server's last. The last listener stays in the
   * set, so that it gets the events of the server's stop.
   */
  boolean remove(SupervisorListener listener) {
    if (hasOneLease() && leases.containsKey(listener)) {
      return true;
    }
    leases.computeIfPresent(listener, (unused, count) -> count == 1 ? null : count - 1);
    return false;
  }

  boolean hasOneLease() {
    return leases.size() == 1 && leases.containsValue(1);
  }

  @Override
  public void changed(StateTransition transition) {
    leases.keySet().forEach(listener -> listener.changed(transition));
  }

  @Override
  public void catalogChanged(Supervisor server, Set<ListKind> lists) {
    leases.keySet().forEach(listener -> listener.catalogChanged(server, lists));
  }

  @Override
  public boolean notified(Supervisor server, Message notification) {
    return leases.keySet().stream()
        .map(listener -> listener.notified(server, notification))
        .reduce(false, Boolean::logicalOr);
  }

  @Override
  public void printed(String server, String line) {
    leases.keySet().stream().findAny().ifPresent(listener -> listener.printed(server, line));
  }

  @Override
  public void warned(String server, String warning) {
    leases.keySet().forEach(listener -> listener.warned(server, warning));
  }
}
