package io.mcpvisor.internal.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.SendCheck;
import io.mcpvisor.internal.call.Sender;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.TaskHandle;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.MistakeInterceptor;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.LogLevel;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One request of a client, from its arrival to its reply. The request meets the {@link
 * CallPipeline} twice:
 *
 * <ul>
 *   <li>{@link #start} sends it into the pipeline. {@link ReplySender} turns the outcome that comes
 *       back into the client's reply.
 *   <li>In the middle of the pipeline, it acts as the router, and passes itself to a handler. The
 *       handler either ends it with {@link #finish}, or sends it on to a server with {@link
 *       #forward}.
 * </ul>
 *
 * <p>A request is <i>finished</i> when its handler has given an outcome. It has <i>ended</i> when
 * the client will get nothing more for it, which is after the reply or a cancellation. A call that
 * the server runs as a task goes on after its reply, with a {@link ClientTask} as its responder.
 */
final class InboundRequest implements ClientSession.OpenRequest {
  /** The request's place in the pipeline when it reaches the router. */
  private record Routing(CallRequest request, CallListener listener, CallInterceptor.Chain next) {}

  private final TaskHandler tasks;
  private final Executor loop;
  private final Function<Status, String> hints;
  private final ClientQuestions questions;
  private final List<Runnable> onEnd = new ArrayList<>(1);

  private Responder responder;
  private RequestContext context;
  private Message message;
  private CallHandle pipelineCall = CallHandle.ENDED;
  private @Nullable CallHandle serverCall;

  /** Null before the request reaches the router, and again after the router has its outcome. */
  private @Nullable Routing routing;

  /** The client's name for the server that the request was forwarded to. */
  private String serverName = "";

  /** The server that the request was last forwarded to, and its own name for the tool. */
  private @Nullable Route target;

  private @Nullable IndirectCall indirect;
  private @Nullable ClientTask task;
  private @Nullable String cancelReason;
  private boolean ended;
  private boolean connected = true;

  InboundRequest(
      RequestContext context,
      Message message,
      Responder responder,
      TaskHandler tasks,
      Executor loop,
      Function<Status, String> hints) {
    this.context = context;
    this.message = message;
    this.responder = responder;
    this.tasks = tasks;
    this.loop = loop;
    this.hints = hints;
    this.questions = new ClientQuestions(context.session(), responder, loop);
  }

  /**
   * Enters the pipeline. The handler runs unless an interceptor before routing ends the request.
   */
  void start(CallPipeline pipeline, Consumer<InboundRequest> handler) {
    context.session().opened(message.id(), this);
    responder.onDisconnect(this::disconnected);
    pipelineCall =
        pipeline.call(
            new CallRequest(
                context.principal(),
                sender(),
                context.caller(),
                message,
                null,
                loop,
                null,
                List.of(),
                true),
            (request, listener, next) -> route(new Routing(request, listener, next), handler),
            new ReplySender());
    if (cancelReason != null) {
      pipelineCall.cancel(cancelReason); // The cancellation came before there was a handle.
    }
  }

  RequestContext context() {
    return context;
  }

  Message message() {
    return message;
  }

  Sender sender() {
    String name =
        context.revision().isStateless()
            ? message.meta().get(RequestMeta.CLIENT_INFO).get("name").text()
            : context.session().clientName();
    return new Sender(
        name,
        requireNonNullElse(context.workspace(), ""),
        context.revision().date(),
        !context.session().isPerRequest());
  }

  /** Returns null unless the model has made this call through one of the {@link SearchTools}. */
  @Nullable IndirectCall indirect() {
    return indirect;
  }

  void setIndirect(@Nullable IndirectCall call) {
    indirect = call;
  }

  boolean hasEnded() {
    return ended;
  }

  void setResolved(ServerView own, Message confined) {
    message = confined;
    context = own == context.view() ? context : context.withView(own);
  }

  /** Runs the action when the request ends, or now if it has ended. */
  void onEnd(Runnable action) {
    if (ended) {
      action.run();
    } else {
      onEnd.add(action);
    }
  }

  /** Tells the interceptors before routing which server and tool the request is for. */
  void routed(String server, String tool) {
    if (routing != null) {
      routing.listener.routed(server, tool);
    }
  }

  /** Sends the request down the rest of the pipeline. {@code then} must finish or forward again. */
  void forward(Upstream server, Message outbound, Consumer<Outcome> then) {
    Routing current = routing;
    if (current == null || ended) {
      finish(new Outcome.Cancelled(serverCall != null));
      return;
    } else if (SuspendedCalls.isRetryOfLostCall(context, outbound, server)) {
      refuse(ErrorCode.INVALID_PARAMS, SuspendedCalls.STALE);
      return;
    }
    serverName = context.view().nameOf(server);
    Route route = new Route(server, outbound.params().get("name").text());
    target = route;
    server.noteClient(context.revision().isStateless());
    CallRequest routed =
        current.request.routedTo(new CallRequest.Target(server, serverName), outbound);
    IndirectCall through = indirect;
    if (through != null) {
      SendCheck check = () -> through.denial(route);
      routed = routed.withCheck(check.needingDefinitionIf(through::onlyReads));
    }
    CallHandle handle =
        current.next.proceed(
            context.view().dependsOnTags(serverName)
                ? routed.withCheck(MistakeInterceptor.tagCheck(server))
                : routed,
            new ForwardingCallListener(current.listener) {
              @Override
              public void ended(Outcome outcome) {
                then.accept(
                    outcome instanceof Outcome.Failed failed ? failed.named(serverName) : outcome);
              }
            });
    // If the call has ended at once, the callback may already have started another. Keep that one.
    serverCall = handle == CallHandle.ENDED ? serverCall : handle;
  }

  /** Finishes with a result that mcpvisor has made. */
  void succeed(Json result) {
    finish(new Outcome.Answered(Message.result(message.id(), result)));
  }

  void refuse(int code, String why) {
    finish(new Outcome.Denied(code, why));
  }

  /** Sends the outcome back up the pipeline. Only the first outcome counts. */
  void finish(Outcome outcome) {
    Routing current = routing;
    routing = null;
    if (current != null) {
      current.listener.ended(outcome);
    }
  }

  /**
   * Sends a message before the reply. Returns false if the client does not want it or cannot
   * receive it.
   */
  boolean notifyClient(Message notification) {
    return !ended
        && LogLevel.admits(context.caller().logLevel(), notification)
        && responder.send(notification);
  }

  void askClient(Message question, CompletableFuture<Message> answer) {
    if (!ended && !answer.isDone()) {
      questions.ask(question, answer);
    }
  }

  @Override
  public void cancel(String reason) {
    if (end()) {
      cancelReason = reason;
      pipelineCall.cancel(reason);
      responder.drop(message.id());
    }
  }

  private CallHandle route(Routing reached, Consumer<InboundRequest> handler) {
    routing = reached;
    message = reached.request.message();
    if (ended) {
      finish(new Outcome.Cancelled(false));
    } else {
      handler.accept(this);
    }
    return reason -> {
      if (serverCall != null) {
        serverCall.cancel(reason);
      }
      finish(new Outcome.Cancelled(serverCall != null));
    };
  }

  private void disconnected() {
    connected = false;
    if (context.cancelsOnDisconnect()) {
      cancel("the client closed its connection");
    } else {
      questions.clientDisconnected(); // The call goes on, as the protocol requires.
    }
  }

  /** Answers the request with a task, to which everything else for this call goes from now on. */
  private void continueAs(ClientTask started) {
    Responder first = responder;
    task = started;
    responder = started;
    questions.continueOn(started);
    context.session().opened(Json.MISSING, this); // With no id, only tasks/cancel can cancel it.
    first.reply(
        ReplyTranslator.adapt(
            context, message, Message.result(message.id(), started.toCreateResult())));
  }

  /** Returns false if the request had already ended. */
  private boolean end() {
    if (ended) {
      return false;
    }
    questions.withdrawAll();
    ended = true;
    context.session().ended(this);
    onEnd.forEach(Runnable::run);
    return true;
  }

  /** Passes the events that leave the pipeline on to the client. */
  private final class ReplySender implements CallListener {
    @Override
    public boolean isConnected() {
      return connected;
    }

    @Override
    public void notified(Message notification) {
      boolean outlivesCall =
          notification.is("notifications/elicitation/complete")
              && !context.revision().isStateless();
      if (!notifyClient(notification) && outlivesCall) {
        context.session().push(notification);
      }
    }

    @Override
    public void asked(Message request, CompletableFuture<Message> answer) {
      askClient(request, answer);
    }

    @Override
    public void taskStarted(Task state, TaskHandle handle) {
      if (!ended) {
        continueAs(tasks.add(InboundRequest.this, requireNonNull(target).server(), state, handle));
      }
    }

    @Override
    public void taskChanged(Task state) {
      if (task != null) {
        task.changed(state);
      }
    }

    @Override
    public void ended(Outcome outcome) {
      if (!ended
          && task == null
          && target != null
          && ListAdapter.promisesTask(context, message, target.server())
          && outcome instanceof Outcome.Answered answered
          && !answered.reply().isError()) {
        continueAs(tasks.addFinished(InboundRequest.this, target.server()));
      }
      if (!end()) {
        return;
      } else if (outcome instanceof Outcome.Answered answered) {
        Message reply = answered.reply().withoutOurMarks();
        send(
            answered.stateLost()
                ? RestartNotice.add(reply, serverName, requireNonNull(target), sender().name())
                : reply);
      } else if (outcome instanceof Outcome.Denied denied) {
        boolean takesResult =
            message.is("tools/call")
                && (context.revision().isStateless() || !context.caller().takesTaskFor(message));
        send(
            (denied.byPolicy()
                        || (indirect != null
                            && denied.error().errorCode() == ErrorCode.INVALID_PARAMS))
                    && takesResult
                ? FailureReplies.denial(message, serverName, denied)
                : denied.error());
      } else if (outcome instanceof Outcome.Failed failed) {
        fail(failed.because(context.principal().redact(failed.cause())));
      } else {
        responder.drop(message.id());
      }
    }

    private void fail(Outcome.Failed failed) {
      String hint = hints.apply(failed.server());
      boolean stateless = context.revision().isStateless();
      // Only an error fails a task on 2026-07-28, and only an error may stand for a task before it.
      boolean needsError =
          task != null ? stateless : !stateless && context.caller().takesTaskFor(message);
      if (task != null) {
        task.markLost();
      }
      send(
          needsError
              ? FailureReplies.error(message, failed, hint)
              : FailureReplies.failure(message, failed, hint));
    }

    private void send(Message reply) {
      responder.reply(
          task != null && context.revision().isStateless()
              ? ReplyTranslator.asTaskResult(reply)
              : ReplyTranslator.adapt(context, message, reply.withId(message.id())));
    }
  }
}
