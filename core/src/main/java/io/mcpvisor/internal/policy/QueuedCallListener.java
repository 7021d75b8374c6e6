package io.mcpvisor.internal.policy;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.Generation;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.call.TaskHandle;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Moves a call's events out of the supervisor's lock, onto the call's executor. A message counts
 * against the budget while it waits there.
 */
record QueuedCallListener(CallListener delegate, Executor executor, ByteBudget budget)
    implements CallListener {
  @Override
  public void reached(Stage stage) {
    executor.execute(() -> delegate.reached(stage));
  }

  @Override
  public void notified(Message notification) {
    budget.offer(executor, notification.json().size(), () -> delegate.notified(notification));
  }

  @Override
  public void asked(Message request, CompletableFuture<Message> answer) {
    executor.execute(() -> delegate.asked(request, answer));
  }

  @Override
  public void taskStarted(Task task, TaskHandle handle) {
    executor.execute(() -> delegate.taskStarted(task, handle));
  }

  @Override
  public void taskChanged(Task task) {
    // A state that is dropped in a flood comes again with the next poll, unless it is the last.
    if (task.isTerminal()) {
      executor.execute(() -> delegate.taskChanged(task));
    } else {
      budget.offer(executor, task.json().size(), () -> delegate.taskChanged(task));
    }
  }

  @Override
  public void interrupted(Generation generation) {
    executor.execute(() -> delegate.interrupted(generation));
  }

  @Override
  public void ended(Outcome outcome) {
    int bytes = outcome instanceof Outcome.Answered answered ? answered.reply().json().size() : 0;
    budget.take(bytes);

    executor.execute(
        () -> {
          try {
            delegate.ended(outcome);
          } finally {
            // Released last, so that no reader takes the room before the writer has charged it.
            budget.release(bytes);
          }
        });
  }
}
