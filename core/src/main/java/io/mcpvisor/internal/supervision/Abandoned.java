package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.time.Clock;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Calls that were cancelled or timed out, and on which the server may still be working. */
final class Abandoned {
  private record Entry(
      Connection.Request request, Object session, long sentAt, long endedAt, long shieldsUntil) {}

  /** How long a request from the server may still be the doing of such a call. */
  private static final long AFTERMATH_MILLIS = 30_000;

  private final Clock clock;
  private final int capacity;
  private final Map<Long, Entry> entries = new LinkedHashMap<>();

  Abandoned(Clock clock, int capacity) {
    this.clock = clock;
    this.capacity = capacity;
  }

  void add(Call call, Connection.Request request, long shieldsUntil) {
    long now = clock.millis();
    for (Iterator<Entry> oldest = entries.values().iterator(); oldest.hasNext(); ) {
      Entry entry = oldest.next();
      if (entries.size() < capacity
          && now < Math.max(entry.shieldsUntil, entry.endedAt + AFTERMATH_MILLIS)) {
        break;
      }
      entry.request.forget();
      oldest.remove();
    }
    entries.put(
        request.id, new Entry(request, call.caller.session(), call.sentAt, now, shieldsUntil));
    request.awaitLateReply(
        Connection.awaiter(
            reply -> entries.remove(request.id), loss -> entries.remove(request.id)));
  }

  long shieldUntil(Liveness.Silence silence) {
    long until = Long.MIN_VALUE;
    for (Entry entry : entries.values()) {
      if (entry.sentAt < silence.firstMissAt()) {
        until = Math.max(until, entry.shieldsUntil);
      }
    }
    return until;
  }

  /** Whether a session other than this one has just given up on a call. */
  boolean involvesOtherThan(Object session) {
    long since = clock.millis() - AFTERMATH_MILLIS;
    return entries.values().stream()
        .anyMatch(entry -> entry.endedAt > since && entry.session != session);
  }
}
