package io.mcpvisor.internal.pool;

import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.supervision.Observer;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.Transition;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Tells each observer of one server once, however many leases it has on it. Thread-safe. */
final class Audience implements Observer {
  private final Map<Observer, Integer> leases = new ConcurrentHashMap<>();

  void add(Observer observer) {
    leases.merge(observer, 1, Integer::sum);
  }

  /** Returns whether that was the last lease. Its observer stays, to hear how the server ends. */
  boolean remove(Observer observer) {
    if (leases.size() == 1 && leases.getOrDefault(observer, 0) == 1) {
      return true;
    }
    leases.computeIfPresent(observer, (unused, count) -> count == 1 ? null : count - 1);
    return false;
  }

  @Override
  public void changed(Transition transition) {
    leases.keySet().forEach(observer -> observer.changed(transition));
  }

  @Override
  public void catalogChanged(Supervisor server, Set<Listing> lists) {
    leases.keySet().forEach(observer -> observer.catalogChanged(server, lists));
  }

  @Override
  public void printed(String server, String line) {
    leases.keySet().stream().findAny().ifPresent(observer -> observer.printed(server, line));
  }

  @Override
  public void warned(String server, String warning) {
    leases.keySet().forEach(observer -> observer.warned(server, warning));
  }
}
