package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Stage;
import java.util.List;

/** Tells the recorders, such as the metrics and the record of calls, of each tool call. */
record RecordingInterceptor(List<CallRecorder> recorders) implements CallInterceptor {
  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    boolean isRecorded = !recorders.isEmpty() && request.isToolCall();
    return next.proceed(
        request, isRecorded ? new Recording(new CallRecord(request), listener) : listener);
  }

  private final class Recording extends ForwardingCallListener {
    private final CallRecord call;

    Recording(CallRecord call, CallListener listener) {
      super(listener);
      this.call = call;
    }

    @Override
    public void routed(String server, String tool) {
      call.routed(server, tool);
      recorders.forEach(recorder -> recorder.opened(call));
      super.routed(server, tool);
    }

    @Override
    public void reached(Stage stage) {
      call.reached(stage);
      if (stage == Stage.HELD || stage == Stage.APPROVED) {
        recorders.forEach(recorder -> recorder.opened(call));
      }
      super.reached(stage);
    }

    @Override
    public void ended(Outcome outcome) {
      call.ended(outcome);
      recorders.forEach(recorder -> recorder.ended(call));
      super.ended(outcome);
    }
  }
}
