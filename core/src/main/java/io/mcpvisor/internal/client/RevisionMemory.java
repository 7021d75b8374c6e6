package io.mcpvisor.internal.client;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Setting;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the handshake with which a server's next process begins, and remembers how the last one
 * went.
 *
 * <p>The protocol has two <i>eras</i>: the revisions that begin with {@code initialize}, and the
 * stateless ones from 2026-07-28 on. A server that speaks both may offer other things in each. The
 * <i>preferred</i> era is that of its clients. If it has clients of both, that is the earlier era,
 * since a stateless client can be given nearly all that an earlier server offers.
 */
public final class RevisionMemory {
  private final ServerContext context;

  /** The revision of the last handshake; null if there was none, or if it has failed. */
  private @Nullable Revision spoken;

  private boolean otherEraRefused;

  /** A revision of the preferred era; null until there is a client. */
  private @Nullable Revision preferred;

  /** Whether a start has failed that began with {@code initialize} only because it is preferred. */
  private boolean probesNext;

  /** Whether the server speaks both eras, but starts so slowly that the probe has timed out. */
  private boolean answersProbeLate;

  /** {@code saved} is the server's handshake from an earlier run of mcpvisor, if there is one. */
  public RevisionMemory(ServerContext context, @Nullable HandshakeResult saved) {
    this.context = context;
    this.spoken = saved == null ? null : saved.revision();
    this.otherEraRefused = saved != null && saved.otherEraRefused();
  }

  /** Notes the era of one of the clients that share the server. */
  public void noteClient(boolean stateless) {
    if (context.clientCapabilities().exclusiveClient() == null
        && (preferred == null || !stateless)) {
      preferred = stateless ? Revision.LATEST : Revision.LATEST_STATEFUL;
    }
  }

  /** Prefers the exclusive client's era, and tries it again even if the server has refused it. */
  public void follow(ExclusiveClient client) {
    preferred = client.offer().revision();
    otherEraRefused = false;
    probesNext = false;
  }

  /**
   * Returns whether the last handshake was not in the preferred era, which the server may speak.
   */
  public boolean prefersOtherEra() {
    return spoken != null
        && preferred != null
        && preferred.isStateless() != spoken.isStateless()
        && !otherEraRefused
        && pinned() == null;
  }

  /** Notes that a first request, which the server may not know, may have crashed or hung it. */
  public void avoidGuess() {
    if (!guessesInitialize()) {
      spoken = Revision.LATEST_STATEFUL;
    }
    otherEraRefused = true;
  }

  /** Gives {@code initialize} another try, since what refused it may have been a passing fault. */
  public void restartRequested() {
    otherEraRefused &= spoken == null || !spoken.isStateless();
  }

  /** Notes a failed start. The server may have become a release that speaks only the other era. */
  public void startFailed() {
    answersProbeLate = false;
    probesNext = spoken == null && !probesNext && !context.clientCapabilities().isTransparent(null);
    if (spoken != null && spoken.isStateless()) {
      forget();
    }
  }

  /** Returns the revision that the setting {@code protocolVersion} names, or null. */
  @Nullable Revision pinned() {
    return Revision.of(context.settings().get(Setting.PROTOCOL_VERSION).orElse(null));
  }

  /** Returns a revision of the era to begin with, or null if the probe must find that out. */
  @Nullable Revision expected() {
    if (pinned() != null) {
      return pinned();
    } else if (spoken != null && !prefersOtherEra()) {
      return spoken;
    } else if (answersProbeLate && prefersOtherEra()) {
      return preferred;
    }
    return preferred == null || preferred.isStateless() || probesNext ? null : preferred;
  }

  /** Returns whether the next handshake tries {@code initialize} on a server known as stateless. */
  boolean guessesInitialize() {
    return prefersOtherEra() && requireNonNull(spoken).isStateless();
  }

  /**
   * Notes a handshake, and returns whether the server is known to refuse the other era.
   *
   * @param triedOtherEra whether this handshake began in the other era
   * @param answeredProbe whether the server has answered the probe, if perhaps too late
   */
  boolean spoke(Revision revision, boolean triedOtherEra, boolean answeredProbe) {
    boolean isSameEra = spoken != null && spoken.isStateless() == revision.isStateless();
    answersProbeLate = answeredProbe && !revision.isStateless();
    otherEraRefused = !answersProbeLate && (triedOtherEra || (otherEraRefused && isSameEra));
    spoken = revision;
    probesNext = false;
    return otherEraRefused;
  }

  void forget() {
    spoken = null;
    otherEraRefused = false;
  }
}
