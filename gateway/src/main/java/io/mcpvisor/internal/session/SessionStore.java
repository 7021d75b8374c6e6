package io.mcpvisor.internal.session;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Holds the sessions that are in memory.
 *
 * <p>A session has a signed id, or a name that its client chose, or lasts for one request. A
 * session is <i>idle</i> if it has no open request or stream. An idle session is evicted after
 * {@code sessionTimeout}, or to make room at {@code maxSessions}. The id of an evicted or
 * <i>dropped</i> session still works: {@link #find} rebuilds the session from it. Only the id of a
 * <i>deleted</i> session is refused.
 */
public final class SessionStore {
  /** Thrown when the limit on sessions is reached, and no idle session can be evicted. */
  public static final class Full extends Exception {
    Full(String message) {
      super(message, null, false, false);
    }
  }

  /** A token may hold a quarter of the sessions, so that it cannot evict all the others. */
  private static final int TOKEN_SHARE_DIVISOR = 4;

  private static final int PROGRAMS_REMEMBERED = 1000;

  /** The caller key of each client program that has no session, least recently used first. */
  private final Map<String, CallerKey> callerKeysByProgram = new LinkedHashMap<>(16, 0.75f, true);

  private final SessionIdSigner signer;
  private final ClosedSessions closed;
  private final Settings limits;
  private final Clock clock;
  private final ResettableTimer sweepTimer;

  /** Least recently used first. */
  private final Map<String, ClientSession> byId = new LinkedHashMap<>(16, 0.75f, true);

  private final Map<ClientSession, Long> lastUsedAt = new WeakHashMap<>();

  /**
   * Tokens' per-request sessions, which {@link #dropAllOf} must close too. Such a session outlasts
   * its HTTP request while its call waits for the client to answer a server's request.
   */
  private final Set<ClientSession> perRequestSessions =
      Collections.newSetFromMap(new WeakHashMap<>());

  /** The number of sessions in {@link #byId} for each principal. */
  private final Map<Principal, Integer> countByPrincipal = new HashMap<>();

  public SessionStore(SessionIdSigner signer, ClosedSessions closed, Settings limits, Clock clock) {
    this.signer = signer;
    this.closed = closed;
    this.limits = limits;
    this.clock = clock;
    this.sweepTimer = new ResettableTimer(clock, Runnable::run, this::sweep);
  }

  /** Opens a session, and returns its id. */
  public String open(Principal principal, Revision revision, Json capabilities, String clientName)
      throws Full {
    String name = Text.printable(Text.shorten(clientName, SessionClaims.MAX_CLIENT_NAME));
    String id =
        signer.sign(
            new SessionClaims(
                UUID.randomUUID(), clock.now(), revision, capabilities, principal, name));
    // Decode the claims from the id, so that they are the same now as after a resumption.
    add(
        id,
        new ClientSession(requireNonNull(signer.verify(id, principal)), new CallerKey(), false));
    return id;
  }

  /**
   * Returns the session, and rebuilds it if it is not in memory. Returns null if the id is invalid,
   * belongs to another principal, or has been deleted.
   *
   * @param isNew whether the client is known to have made no call yet, here or at another replica
   */
  public @Nullable ClientSession find(Principal principal, String id, boolean isNew) throws Full {
    ClientSession session = id.contains(" ") ? null : byId.get(id);
    if (session != null && session.claims().principal().is(principal)) {
      lastUsedAt.put(session, clock.millis());
      return session;
    }
    SessionClaims claims = signer.verify(id, principal);
    if (claims == null || closed.contains(claims.key())) {
      return null;
    }
    session =
        new ClientSession(
            claims, isNew ? new CallerKey() : new CallerKey(claims.openedAt()), false);
    add(id, session);
    return session;
  }

  /**
   * Returns the session of a client that sends a session name in place of an id. All clients with
   * the same name and token share that session.
   */
  public ClientSession named(Principal principal, String name, Revision revision) throws Full {
    String key = "named " + principal.id() + " " + Text.sha256(name); // No signed id has a space.
    if (!byId.containsKey(key)) {
      ClientSession added =
          new ClientSession(withoutId(principal, revision), new CallerKey(), false);
      added.setName(key);
      add(key, added);
    }
    ClientSession session = requireNonNull(byId.get(key));
    lastUsedAt.put(session, clock.millis());
    return session;
  }

  /**
   * Returns a session that ends with its one request. Requests from the same client program share a
   * caller key, which is the best guess at who should get a restart notice.
   */
  public ClientSession perRequest(Principal principal, Revision revision, String program) {
    CallerKey callerKey =
        program.isEmpty()
            ? new CallerKey()
            : callerKeysByProgram.computeIfAbsent(
                principal.id() + Text.shorten(program, 200), unused -> new CallerKey());
    if (callerKeysByProgram.size() > PROGRAMS_REMEMBERED) {
      callerKeysByProgram.remove(callerKeysByProgram.keySet().iterator().next());
    }
    ClientSession session = new ClientSession(withoutId(principal, revision), callerKey, true);
    if (!principal.trusted()) {
      perRequestSessions.add(session);
    }
    return session;
  }

  /** Closes a session and removes it from memory. Its id still works. */
  public void drop(String id) {
    ClientSession session = byId.remove(id);
    if (session != null) {
      close(session);
    }
  }

  /**
   * Drops all of a principal's sessions, which cancels their requests and frees their processes.
   */
  public void dropAllOf(Principal principal) {
    Map.copyOf(byId)
        .forEach(
            (id, session) -> {
              if (session.claims().principal().is(principal)) {
                drop(id);
              }
            });
    List.copyOf(perRequestSessions).stream()
        .filter(session -> session.claims().principal().is(principal))
        .forEach(ClientSession::close);
  }

  /** Ends a session permanently. Completes, on another thread, when the deletion is on disk. */
  public CompletableFuture<Void> delete(String id, ClientSession session) {
    drop(id);
    return closed.add(session.claims().key());
  }

  public List<ClientSession> all() {
    return List.copyOf(byId.values());
  }

  private SessionClaims withoutId(Principal principal, Revision revision) {
    return SessionClaims.unsigned(clock.now(), revision, Json.EMPTY_OBJECT, principal);
  }

  private void add(String id, ClientSession session) throws Full {
    Principal principal = session.claims().principal();
    int share = Math.max(1, limits.get(Setting.MAX_SESSIONS) / TOKEN_SHARE_DIVISOR);
    if (!principal.trusted()
        && countByPrincipal.getOrDefault(principal, 0) >= share
        && !evictOldestIdle(principal::is)) {
      throw new Full(
          "This token's sessions are all in use, and a token may have only a quarter of "
              + limits.describe(Setting.MAX_SESSIONS)
              + ". Close a client, or raise the limit.");
    } else if (byId.size() >= limits.get(Setting.MAX_SESSIONS) && !evictOldestIdle(any -> true)) {
      throw new Full(
          "All sessions are in use, up to the limit of "
              + limits.describe(Setting.MAX_SESSIONS)
              + ". Close a client, or raise the limit.");
    }
    lastUsedAt.put(session, clock.millis());
    byId.put(id, session);
    countByPrincipal.merge(principal, 1, Integer::sum);
    scheduleSweep();
  }

  private void close(ClientSession session) {
    countByPrincipal.computeIfPresent(
        session.claims().principal(), (unused, count) -> count == 1 ? null : count - 1);
    session.close();
  }

  private boolean evictOldestIdle(Predicate<Principal> owner) {
    for (Iterator<ClientSession> sessions = byId.values().iterator(); sessions.hasNext(); ) {
      ClientSession session = sessions.next();
      if (session.isIdle() && owner.test(session.claims().principal())) {
        sessions.remove();
        close(session);
        return true;
      }
    }
    return false;
  }

  private void sweep() {
    long now = clock.millis();
    for (Iterator<ClientSession> sessions = byId.values().iterator(); sessions.hasNext(); ) {
      ClientSession session = sessions.next();
      if (!session.isIdle()) {
        lastUsedAt.put(session, now);
      } else if (now - lastUsedAt.getOrDefault(session, now)
          >= limits.millis(Setting.SESSION_TIMEOUT)) {
        sessions.remove();
        close(session);
      }
    }
    if (!byId.isEmpty()) {
      scheduleSweep();
    }
  }

  private void scheduleSweep() {
    sweepTimer.scheduleBy(
        clock.millis() + Math.max(limits.millis(Setting.SESSION_TIMEOUT) / 30, 100));
  }
}
