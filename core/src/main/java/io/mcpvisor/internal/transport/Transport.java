package io.mcpvisor.internal.transport;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Carries messages to and from one instance of a server: one process, or one session with a remote
 * server. No method blocks.
 */
public interface Transport {
  /** Used in place of a request's id when it is not known which request caused a message. */
  long UNRELATED = -1;

  /** The prefix of a logged line that the server printed on stdout. */
  String NOISE = "(stdout) ";

  /** What to do about a probe that falls due while a call is running. */
  enum ProbeAdvice {
    SEND,
    /** Something other than the server's own reader might take the probe as its input. */
    WITHHOLD,
    /** The probe must be withheld, but the server is stopped and could not answer it anyway. */
    COUNT_AS_MISSED
  }

  /** Starts transports. */
  @FunctionalInterface
  interface Launcher {
    /** Returns at once. A failure to start is reported through {@link Listener#closed}. */
    Transport launch(ServerDefinition server, Listener events);

    /** Says whether the server is meant to run. Only then may a process be started ahead for it. */
    default void setWanted(boolean wanted) {}

    /** Stops any process that was started ahead, because the next one must be new. */
    default void discardSpare() {}

    /** Replaces any process that was started ahead with other settings than these. */
    default void reconfigure(Settings settings) {}

    /** Completes when each spare that has been told to stop is gone. */
    default CompletableFuture<Void> spareGone() {
      return CompletableFuture.completedFuture(null);
    }
  }

  /** A handle on a message that was passed to {@link #send}. */
  interface Delivery {
    /**
     * Withdraws the message if that is still possible. Returns true only if the server has not
     * received it, and never will.
     */
    boolean recall();

    /** Tells the transport that nobody waits for the reply any more. */
    default void release() {}
  }

  /**
   * Receives a transport's events, on any thread. The last two are always {@link #closed} and then
   * {@link #gone}, once each.
   */
  interface Listener {
    /** The process has started. A remote server has no {@code pid}. */
    void opened(@Nullable Long pid);

    void received(Message message, long relatedRequest);

    /** One request will get no reply, but the transport stays open. */
    void lost(long request, RequestFailure failure);

    /**
     * The server printed a line on stderr, or text on stdout that is not a message. The line is
     * masked and printable.
     */
    void printed(String line);

    void warned(String warning);

    /** The server asked for no requests for this long. The transport enforces the wait itself. */
    default void retryAfter(Duration wait) {}

    /** The server refused our credentials. The transport is about to close. */
    default void unauthorized() {}

    /** A stream was down for a while, so notifications may have been lost. */
    default void missedMessages() {}

    /** Open connections to the server have stopped carrying data, although it is not busy. */
    default void connectionsStalled(FailureCause cause) {}

    /** The stalled connections have been closed or have recovered, so a probe would get through. */
    default void connectionsRenewed() {}

    /** Reports the memory of the server's process tree. Called only if {@code maxMemory} is set. */
    default void onMemorySample(long bytes) {}

    /** Returns a tool's definition, which says which arguments a call must mirror in headers. */
    default Json tool(String name) {
      return Json.MISSING;
    }

    /** No more messages will be sent or received. */
    void closed(FailureCause cause);

    /** Every process or connection has ended, so the next instance may start. */
    void gone();
  }

  /** Queues a message. It may be called before the transport has opened. */
  Delivery send(Message message);

  /**
   * Closes the transport.
   *
   * @param gently whether to give the server time to finish, which is pointless if it is frozen
   */
  void stop(boolean gently);

  /** Returns a cause with this summary, with secrets masked and the end of stderr added. */
  FailureCause explain(String summary);

  /**
   * Leaves all that the server has printed so far out of later causes, if its end mentions this
   * text.
   */
  default void forgetOutputAbout(String text) {}

  /**
   * Returns the time since the server last printed a byte, or the largest value if it never has.
   */
  default long millisSinceOutput() {
    return Long.MAX_VALUE;
  }

  /** Returns whether the server is known not to have read all that it was sent. */
  default boolean hasUnreadInput() {
    return false;
  }

  /** Returns whether the server is known to have been sent something, and to have read it all. */
  default boolean hasReadInput() {
    return false;
  }

  /** Finds out whether a probe may be sent, while a call has been running for this long. */
  default CompletableFuture<ProbeAdvice> adviseProbe(long callMillis) {
    return CompletableFuture.completedFuture(ProbeAdvice.SEND);
  }
}
