package io.mcpvisor.internal.session;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.Caller;
import io.mcpvisor.internal.time.Alarm;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.Revision;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The sessions in memory. One that is dropped from here comes back when its id does. */
public final class Sessions {
  /** Every session in memory is in use, and no more may be held. */
  public static final class Full extends Exception {
    Full(String message) {
      super(message, null, false, false);
    }
  }

  private final SessionIds ids;
  private final ClosedSessions closed;
  private final Settings limits;
  private final Clock clock;
  private final Alarm sweep;

  /** Least recently used first. */
  private final Map<String, Session> byId = new LinkedHashMap<>(16, 0.75f, true);

  public Sessions(SessionIds ids, ClosedSessions closed, Settings limits, Clock clock) {
    this.ids = ids;
    this.closed = closed;
    this.limits = limits;
    this.clock = clock;
    this.sweep = new Alarm(clock, Runnable::run, this::sweep);
  }

  /** Returns the new session's id. */
  public String open(Revision revision, Json capabilities) throws Full {
    String id = ids.sign(new Ticket(UUID.randomUUID(), clock.now(), revision, capabilities));
    // From the id, so that the session is the same now as when it is taken up again.
    hold(id, new Session(requireNonNull(ids.verify(id)), new Caller.History()));
    return id;
  }

  /** Null if the id is not ours, or has been deleted. */
  public @Nullable Session find(String id) throws Full {
    Session session = byId.get(id);
    if (session != null) {
      session.lastUsedAt = clock.millis();
      return session;
    }
    Ticket ticket = ids.verify(id);
    if (ticket == null || closed.contains(ticket.key())) {
      return null;
    }
    session = new Session(ticket, new Caller.History(ticket.openedAt()));
    hold(id, session);
    return session;
  }

  /** Ends a session for good. Completes, on another thread, when that is on disk. */
  public CompletableFuture<Void> delete(String id, Session session) {
    byId.remove(id);
    session.close();
    return closed.add(session.ticket().key());
  }

  public List<Session> all() {
    return List.copyOf(byId.values());
  }

  private void hold(String id, Session session) throws Full {
    if (byId.size() >= limits.get(Setting.MAX_SESSIONS) && !dropOldestIdle()) {
      throw new Full(
          "Sessions in use are at the limit of "
              + limits.describe(Setting.MAX_SESSIONS)
              + ". Close a client, or raise it.");
    }
    session.lastUsedAt = clock.millis();
    byId.put(id, session);
    scheduleSweep();
  }

  private boolean dropOldestIdle() {
    for (Iterator<Session> sessions = byId.values().iterator(); sessions.hasNext(); ) {
      Session session = sessions.next();
      if (session.isIdle()) {
        sessions.remove();
        session.close();
        return true;
      }
    }
    return false;
  }

  private void sweep() {
    long now = clock.millis();
    for (Iterator<Session> sessions = byId.values().iterator(); sessions.hasNext(); ) {
      Session session = sessions.next();
      if (!session.isIdle()) {
        session.lastUsedAt = now;
      } else if (now - session.lastUsedAt >= limits.millis(Setting.SESSION_TIMEOUT)) {
        sessions.remove();
        session.close();
      }
    }
    if (!byId.isEmpty()) {
      scheduleSweep();
    }
  }

  private void scheduleSweep() {
    sweep.ringBy(clock.millis() + Math.max(limits.millis(Setting.SESSION_TIMEOUT) / 30, 100));
  }
}
