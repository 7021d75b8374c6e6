package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.call.CallTable;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Restarts a live process for {@code restartOn} or {@code maxMemory}. It waits for a moment when no
 * call runs, so that the restart never leaves a call's outcome unknown.
 */
final class ProcessRecycler {
  /** New calls are held for this long, so that a busy server's running calls can finish. */
  private static final long HOLD_MILLIS = 10_000;

  /** If a call outlasts the hold, new calls are sent for this long before the next hold. */
  private static final long SERVE_MILLIS = 30_000;

  final ErrorPatterns errorPatterns;
  private final ServerContext context;
  private final CallTable calls;
  private final Consumer<String> recycle;
  private final ResettableTimer holdTimer;

  /** Why the process must be restarted; null if it need not be. */
  private @Nullable String pendingReason;

  private boolean holding;

  ProcessRecycler(ServerContext context, CallTable calls, Consumer<String> recycle) {
    this.context = context;
    this.errorPatterns = new ErrorPatterns(context);
    this.calls = calls;
    this.recycle = recycle;
    this.holdTimer = context.newTimer(() -> hold(!holding));
  }

  /** Returns why this outcome calls for a restart, or null if it does not. */
  @Nullable String restartReason(Message request, Outcome outcome) {
    String pattern =
        outcome instanceof Outcome.Answered answered && request.is("tools/call")
            ? errorPatterns.takeMatch(answered.reply())
            : null;
    return pattern == null
        ? null
        : "its tool "
            + Text.quoted(request.params().get("name").text())
            + " failed with an error that matches "
            + Text.quoted(pattern)
            + " (the setting restartOn)";
  }

  /** Returns why a process tree of this size must be restarted, or null if it need not be. */
  @Nullable String restartReason(long bytes) {
    Settings settings = context.settings();
    return settings.has(Setting.MAX_MEMORY) && bytes > settings.get(Setting.MAX_MEMORY)
        ? "it took "
            + (bytes >> 20)
            + " MiB of memory, past "
            + settings.describe(Setting.MAX_MEMORY)
        : null;
  }

  void request(String why) {
    if (pendingReason == null) {
      pendingReason = why;
      hold(true);
      proceedIfQuiet();
    }
  }

  void proceedIfQuiet() {
    if (pendingReason != null) {
      calls.runIfNoneRuns(() -> Optional.ofNullable(pendingReason).ifPresent(recycle));
    }
  }

  /** Drops the restart when the server's state changes. A fault that remains will show again. */
  void cancel() {
    pendingReason = null;
    holdTimer.clear();
    calls.setPaused(this, false);
  }

  private void hold(boolean hold) {
    holding = hold;
    calls.setPaused(this, hold);
    long longest = Math.min(HOLD_MILLIS, context.settings().millis(Setting.WAIT_TIMEOUT) / 2);
    holdTimer.scheduleIn(Duration.ofMillis(hold ? longest : SERVE_MILLIS));
  }
}
