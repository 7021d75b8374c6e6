package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * The handle of a call that an interceptor has not passed on yet. Use it only on the call's
 * executor.
 */
final class DeferredCall implements CallHandle {
  private final CallListener listener;

  /** Null until the call has been passed on, or has ended. */
  private @Nullable CallHandle onward;

  DeferredCall(CallListener listener) {
    this.listener = listener;
  }

  boolean isWaiting() {
    return onward == null;
  }

  /** Passes the call on, unless that has been done or it has ended. */
  void proceed(CallInterceptor.Chain next, CallRequest request, CallListener inner) {
    if (onward == null) {
      onward = CallHandle.ENDED;
      onward = next.proceed(request, inner);
    }
  }

  /** Ends the call, unless it has been passed on or has ended. */
  void end(Outcome outcome) {
    if (onward == null) {
      onward = CallHandle.ENDED;
      listener.ended(outcome);
    }
  }

  @Override
  public void cancel(String reason) {
    if (onward == null) {
      end(new Outcome.Cancelled(false));
    } else {
      onward.cancel(reason);
    }
  }
}
