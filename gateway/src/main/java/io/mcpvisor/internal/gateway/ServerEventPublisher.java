package io.mcpvisor.internal.gateway;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.attach.AttachedServers;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.endpoint.ChangeNotifier;
import io.mcpvisor.internal.incident.IncidentMonitor;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.registry.ClientOrigin;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.storage.SavedCatalogs;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.text.OnceLog;
import io.mcpvisor.internal.text.Text;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes supervisors' events to the log, the saved catalogs and the event loop. Thread-safe. */
final class ServerEventPublisher implements SupervisorListener, AttachedServers.Listener {
  private record Receivers(
      ChangeNotifier notifier,
      IncidentMonitor incidentMonitor,
      Runnable onEntriesChanged,
      Executor loop) {}

  private final Log log;
  private final SavedCatalogs catalogs;
  private final ByteBudget replies;

  /** Only the event loop uses this. */
  private final OnceLog dropped;

  /** The servers whose check is queued. It reads the latest state, so one serves many events. */
  private final Set<String> unchecked = ConcurrentHashMap.newKeySet();

  /**
   * Null until {@link #connect}. Earlier events can be dropped, because the receivers begin by
   * reading each server's current state.
   */
  private volatile @Nullable Receivers receivers;

  ServerEventPublisher(Log log, SavedCatalogs catalogs, ByteBudget replies) {
    this.replies = replies;
    this.dropped = new OnceLog(log::warn);
    this.log = log;
    this.catalogs = catalogs;
  }

  void connect(
      ChangeNotifier notifier,
      IncidentMonitor incidentMonitor,
      Runnable onEntriesChanged,
      Executor loop) {
    receivers = new Receivers(notifier, incidentMonitor, onEntriesChanged, loop);
    loop.execute(incidentMonitor::checkAll);
  }

  @Override
  public void changed(StateTransition change) {
    changed(change, null);
  }

  @Override
  public void changed(StateTransition change, @Nullable ClientOrigin origin) {
    boolean isRoutine = change.to() == ServerState.STARTING || change.to() == ServerState.READY;
    log.about(
        change.server(),
        change.from()
            + " -> "
            + change.to()
            + (origin == null ? "" : " (" + origin + ")")
            + (isRoutine ? "" : ": " + change.cause().brief()));
    Json event =
        Json.object("at", change.at())
            .with("server", change.server())
            .with("from", change.from().toString())
            .with("to", change.to().toString())
            .with("cause", change.cause().toJson());
    log.event(origin == null ? event : origin.addTo(event));
    stateChanged(change.server());
  }

  @Override
  public void catalogChanged(Supervisor server, Set<ListKind> lists) {
    if (server.definition().scope() == Scope.SHARED) {
      catalogs.save(server.definition(), server.catalogToSave());
    }
    onLoop(to -> to.notifier.catalogChanged(server, lists));
  }

  @Override
  public boolean notified(Supervisor server, Message notification) {
    Receivers to = receivers;
    if (to == null || server.definition().scope() != Scope.SHARED) {
      return false;
    }
    replies.offer(
        to.loop,
        notification.json().size(),
        () -> {
          if (!to.notifier.broadcast(server, notification)) {
            dropped.warn(
                "The notification "
                    + Text.quoted(notification.method())
                    + " of "
                    + Text.quoted(server.name())
                    + " was dropped, because no client is connected to that server alone.");
          }
        });
    return true;
  }

  @Override
  public void printed(String server, String line) {
    log.printed(server, line);
  }

  @Override
  public void warned(String server, String warning) {
    log.about(server, warning);
    stateChanged(server); // A start may have failed with no change of state.
  }

  @Override
  public void entriesChanged(String server) {
    stateChanged(server);
    onLoop(to -> to.onEntriesChanged.run());
  }

  private void stateChanged(String server) {
    if (receivers == null || !unchecked.add(server)) {
      return;
    }
    onLoop(
        to -> {
          unchecked.remove(server);
          to.notifier.stateChanged(server);
          to.incidentMonitor.check(server);
        });
  }

  private void onLoop(Consumer<Receivers> event) {
    Receivers to = receivers;
    if (to != null) {
      to.loop.execute(() -> event.accept(to));
    }
  }
}
