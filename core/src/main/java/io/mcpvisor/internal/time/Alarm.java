package io.mcpvisor.internal.time;

import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One action with at most one time set. Used from its executor only, where it also rings. */
public final class Alarm {
  private static final long NEVER = Long.MAX_VALUE;

  private final Clock clock;
  private final Executor executor;
  private final Runnable action;
  private Clock.@Nullable Timer timer;
  private long due = NEVER;
  private long setting;

  public Alarm(Clock clock, Executor executor, Runnable action) {
    this.clock = clock;
    this.executor = executor;
    this.action = action;
  }

  public void ringIn(Duration delay) {
    ringAt(clock.millis() + delay.toMillis());
  }

  public void ringAt(long millis) {
    clear();
    long thisSetting = setting;
    due = millis;
    timer =
        clock.schedule(millis - clock.millis(), () -> executor.execute(() -> ring(thisSetting)));
  }

  /** Rings then or sooner. Costs nothing if it is set for sooner, so it suits a hot path. */
  public void ringBy(long millis) {
    if (millis < due) {
      ringAt(millis);
    }
  }

  public boolean isSet() {
    return timer != null;
  }

  public void clear() {
    if (timer != null) {
      timer.cancel();
    }
    timer = null;
    due = NEVER;
    setting++;
  }

  private void ring(long ofSetting) {
    if (ofSetting == setting) {
      clear();
      action.run();
    }
  }
}
