package io.mcpvisor.internal.supervision;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.CallTable;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets the running calls finish before a restart that is due, and holds new calls meanwhile. */
final class DelayedRestart {
  private static final Duration LONGEST_DELAY = Duration.ofSeconds(20);

  private final CallTable calls;
  private final Consumer<FailureCause> restart;
  private final ResettableTimer deadline;
  private @Nullable FailureCause pending;

  DelayedRestart(ServerContext context, CallTable calls, Consumer<FailureCause> restart) {
    this.calls = calls;
    this.restart = restart;
    this.deadline = context.newTimer(() -> restart.accept(requireNonNull(pending)));
  }

  void request(FailureCause cause) {
    if (calls.noneRuns()) {
      restart.accept(cause);
    } else if (pending == null) {
      pending = cause;
      calls.setPaused(this, true);
      deadline.scheduleIn(LONGEST_DELAY);
    }
  }

  void callEnded() {
    if (pending != null) {
      calls.runIfNoneRuns(() -> Optional.ofNullable(pending).ifPresent(restart));
    }
  }

  /** Drops the restart, because the process has ended. */
  void cancel() {
    if (pending != null) {
      pending = null;
      deadline.clear();
      calls.setPaused(this, false);
    }
  }
}
