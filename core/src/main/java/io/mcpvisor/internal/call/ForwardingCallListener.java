package io.mcpvisor.internal.call;

import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import java.util.concurrent.CompletableFuture;

/** Passes every event to another listener. An interceptor overrides the events that it needs. */
public abstract class ForwardingCallListener implements CallListener {
  private final CallListener delegate;

  protected ForwardingCallListener(CallListener delegate) {
    this.delegate = delegate;
  }

  @Override
  public void routed(String server, String tool) {
    delegate.routed(server, tool);
  }

  @Override
  public void reached(Stage stage) {
    delegate.reached(stage);
  }

  @Override
  public void notified(Message notification) {
    delegate.notified(notification);
  }

  @Override
  public void asked(Message request, CompletableFuture<Message> answer) {
    delegate.asked(request, answer);
  }

  @Override
  public void taskStarted(Task task, TaskHandle handle) {
    delegate.taskStarted(task, handle);
  }

  @Override
  public void taskChanged(Task task) {
    delegate.taskChanged(task);
  }

  @Override
  public void interrupted(Generation generation) {
    delegate.interrupted(generation);
  }

  @Override
  public void ended(Outcome outcome) {
    delegate.ended(outcome);
  }

  @Override
  public boolean isConnected() {
    return delegate.isConnected();
  }
}
