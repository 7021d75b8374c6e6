package io.mcpvisor;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.text.Text;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;

/** Turns the events of one library call into its future, and into calls of the user's handlers. */
final class PendingCall<T> implements CallListener {
  final CompletableFuture<T> result = new CompletableFuture<>();

  private final ServerHandle handle;
  private final CallOptions options;
  private final Function<Outcome.Answered, T> convert;

  /** Runs the user's code, which may block, apart from the pipeline's events. */
  private final CallbackQueue callbacks;

  PendingCall(ServerHandle handle, CallOptions options, Function<Outcome.Answered, T> convert) {
    this.handle = handle;
    this.options = options;
    this.convert = convert;
    this.callbacks = handle.runtime.newCallbackQueue();
  }

  @Override
  public void notified(Message notification) {
    Consumer<CallOptions.Progress> listener = options.progress;
    if (listener != null && notification.is("notifications/progress")) {
      callbacks.offer(
          () -> {
            if (!result.isDone()) {
              listener.accept(new CallOptions.Progress(notification.params()));
            }
          });
    }
  }

  @Override
  public void asked(Message request, CompletableFuture<Message> answer) {
    if (answer.isDone()) {
      return;
    }
    Future<?> work = handle.runtime.threads.submit(() -> answer.complete(answer(request)));
    answer.exceptionally(
        withdrawn -> {
          work.cancel(true);
          return Message.error(request.id(), ErrorCode.INTERNAL_ERROR, "withdrawn");
        });
  }

  @Override
  public void ended(Outcome outcome) {
    if (options.progress == null) {
      complete(outcome);
    } else {
      callbacks.execute(() -> complete(outcome)); // The result must come after all progress.
    }
  }

  private void complete(Outcome outcome) {
    try {
      result.complete(valueOf(outcome));
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
    }
  }

  private T valueOf(Outcome outcome) {
    if (outcome instanceof Outcome.Failed failed) {
      throw McpException.of(failed.named(handle.name));
    } else if (outcome instanceof Outcome.Denied denied) {
      throw new McpException.ProtocolError(handle.name, denied.error(), false);
    } else if (outcome instanceof Outcome.Cancelled cancelled) {
      // A user's own cancel has completed the future already, so this is a disconnect.
      throw McpException.of(
          new Outcome.Failed(
              Outcome.Reason.UNAVAILABLE,
              cancelled.mayHaveRun(),
              ServerHandle.DISCONNECTED,
              handle.disconnected(),
              Instant.now()));
    }
    Outcome.Answered answered = (Outcome.Answered) outcome;
    if (answered.reply().isError()) {
      throw new McpException.ProtocolError(handle.name, answered.reply(), true);
    }
    return convert.apply(answered);
  }

  private Message answer(Message request) {
    if (!request.is("sampling/createMessage") && !request.is("elicitation/create")) {
      return Message.error(
          request.id(),
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: " + Text.quoted(request.method()));
    }
    String capability = request.method().substring(0, request.method().indexOf('/'));
    try {
      Map<String, ?> answer =
          requireNonNull(handle.options.handlers.get(capability))
              .apply(JavaValues.map(request.params()));
      return Message.result(
          request.id(), Json.of(requireNonNull(answer, "The handler returned null.")));
    } catch (Throwable e) { // Other JVM languages throw checked exceptions freely.
      handle.runtime.log(Level.WARNING, handle.name, "the " + capability + " handler threw " + e);
      // The exception's message may be private to the application, so the server does not get it.
      return Message.error(
          request.id(),
          ErrorCode.INTERNAL_ERROR,
          "The client's " + capability + " handler failed.");
    }
  }
}
