package io.mcpvisor.internal.supervision;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Counts a server's failures, and says when it may start again. */
final class RestartPolicy {
  /**
   * The state to show, and the time until the next start. With no delay, there is no next start.
   */
  record NextStart(ServerState state, @Nullable Duration delay) {}

  private static final double JITTER = 0.2;

  /** Each start of a server that needs a person may open another window. */
  private static final int MAX_STARTS_THAT_ASK = 3;

  private final ServerContext context;
  private final Clock clock;
  private final RandomGenerator random;
  private int failures;
  private int startsThatAsked;
  private long retryNotBefore;
  private long stableAt = Long.MAX_VALUE;
  private long cooldownEndsAt = Long.MIN_VALUE;

  RestartPolicy(ServerContext context, RandomGenerator random) {
    this.context = context;
    this.clock = context.clock();
    this.random = random;
  }

  void setReady(boolean ready) {
    failures = failuresInARow();
    stableAt = Long.MAX_VALUE;
    if (ready) {
      stableAt = clock.millis() + context.settings().millis(Setting.STABLE_AFTER);
      cooldownEndsAt = Long.MIN_VALUE;
    }
  }

  void reset() {
    failures = 0;
    startsThatAsked = 0;
    cooldownEndsAt = Long.MIN_VALUE;
  }

  void retryAfter(Duration wait) {
    retryNotBefore = clock.millis() + wait.toMillis();
  }

  NextStart afterFailure(boolean startFailed, FailureCause cause) {
    setReady(false);
    failures++;
    startsThatAsked =
        startFailed && PersonCheck.needsPerson(cause.stderr()) ? startsThatAsked + 1 : 0;
    if (startFailed) {
      cooldownEndsAt = clock.millis() + context.settings().millis(Setting.START_COOLDOWN);
    }
    if (hasGivenUp() || awaitsPerson()) {
      return new NextStart(ServerState.FAILED, null);
    } else if (failures >= context.settings().get(Setting.FAIL_AFTER)) {
      return new NextStart(
          ServerState.FAILED,
          respectingRetryAfter(context.settings().get(Setting.FAILED_RETRY_INTERVAL)));
    }
    return new NextStart(
        ServerState.RESTARTING, respectingRetryAfter(failures == 1 ? Duration.ZERO : backoff()));
  }

  /** Returns whether the server keeps asking for a person, so that no timer should start it. */
  boolean awaitsPerson() {
    return startsThatAsked >= MAX_STARTS_THAT_ASK;
  }

  /** Returns whether a call may start the server before its backoff has passed. */
  boolean allowsStartOnDemand() {
    return !hasGivenUp() && clock.millis() >= Math.max(cooldownEndsAt, retryNotBefore);
  }

  /** Returns whether the server would be started again if it failed now. */
  boolean wouldRestart() {
    return allows(failuresInARow() + 1);
  }

  /** Returns how much of the server's {@code Retry-After} is left. */
  Duration remainingRetryAfter() {
    return respectingRetryAfter(Duration.ZERO);
  }

  /** Earlier failures stop counting once the server has been ready for {@code stableAfter}. */
  private int failuresInARow() {
    return clock.millis() >= stableAt ? 0 : failures;
  }

  private Duration respectingRetryAfter(Duration delay) {
    return Duration.ofMillis(Math.max(delay.toMillis(), retryNotBefore - clock.millis()));
  }

  private boolean hasGivenUp() {
    return failures > 0 && !allows(failures);
  }

  private boolean allows(int restartInARow) {
    int maxRestarts = context.settings().get(Setting.MAX_RESTARTS);
    return context.settings().get(Setting.RESTART_ON_EXIT)
        && (maxRestarts == 0 || restartInARow <= maxRestarts);
  }

  private Duration backoff() {
    double first = (double) context.settings().millis(Setting.RESTART_DELAY);
    double longest = Math.max(first, (double) context.settings().millis(Setting.MAX_RESTART_DELAY));
    double plain = Math.min(first * Math.pow(2, failures - 2), longest);
    double jittered = plain * (1 + JITTER * (2 * random.nextDouble() - 1));
    return Duration.ofMillis(Math.round(Math.min(jittered, longest)));
  }
}
