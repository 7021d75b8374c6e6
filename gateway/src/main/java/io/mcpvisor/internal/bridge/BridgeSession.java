package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.FailureReplies;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.Responder;
import io.mcpvisor.internal.dispatch.StatelessRequests;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.supervision.Supervisor;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes one stdio client's messages to its server. Used on the bridge's loop only.
 *
 * <p>The server starts with the client's first request, because that request carries the client's
 * capabilities. Messages are queued until the server's handshake result is known. Meanwhile a
 * <i>startup probe</i>, which is a ping, waits for the server like any other call. If the probe
 * fails, the queued requests fail with the probe's cause.
 */
final class BridgeSession {
  private static final Message PING = Message.of("ping", Json.MISSING).withId(Json.of(0));

  private record Waiting(Message message, Responder responder) {}

  private final BridgedServer bridged;
  private final Supervisor server;
  private final ServerView view;
  private final @Nullable String folder;
  private final ClientOutput output;
  private final CallbackQueue loop;
  private final ByteBudget budget;
  private final CatalogWaiter catalogWaiter;
  private final Dispatcher dispatcher;
  private final SavedToolCheck savedTools;
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private @Nullable StdioClient stdioClient;
  private Catalog lastCatalog;
  private CallerKey callerKey = new CallerKey();

  /** Whether the client may hold lists from an earlier process, which may differ from ours. */
  private boolean resumed;

  /** The startup probe, while one is in progress. */
  private @Nullable CallHandle startupProbe;

  BridgeSession(
      BridgedServer bridged,
      BridgedEntry entry,
      ClientOutput output,
      CallbackQueue loop,
      MemoryBudgets memory,
      Consumer<String> warnings) {
    this.bridged = bridged;
    this.server = bridged.supervisor();
    this.lastCatalog = server.catalog();
    this.view = new SingleServerView(entry.name(), () -> server);
    this.folder = entry.folder();
    this.output = output;
    this.loop = loop;
    this.budget = memory.replies();
    this.catalogWaiter = new CatalogWaiter(loop, loop);
    this.savedTools = new SavedToolCheck(bridged);
    this.dispatcher =
        new Dispatcher(
            loop, memory, catalogWaiter, entry.oversight().alsoReceiving(savedTools), warnings);
  }

  /**
   * Handles one message from the client. The responder is used only if the message is a request.
   */
  void receive(Message message, Responder responder) {
    boolean hasHandshakeResult = stdioClient != null && stdioClient.handshakeResult.isDone();
    Message refusal =
        message.isRequest() && StatelessRequests.isMeant(message)
            ? StatelessRequests.refusal(message)
            : null;
    if (refusal != null) {
      responder.reply(refusal);
    } else if (message.is("ping") && message.isRequest() && !hasHandshakeResult) {
      responder.reply(Message.result(message.id(), Json.EMPTY_OBJECT));
    } else if (waiting.size() < server.definition().settings().get(Setting.MAX_CALLS)) {
      if (message.isRequest() && (stdioClient == null || message.is("initialize"))) {
        setClient(new StdioClient(Dispatcher.offerOf(message), callerKey, output, loop, budget));
      }
      waiting.add(new Waiting(message, responder));
      dispatchWhenReady();
    } else if (message.isRequest()) {
      responder.reply(
          Message.error(
              message.id(),
              ErrorCode.INTERNAL_ERROR,
              "Too many requests are waiting for the server to start (maxCalls). This one was not sent."));
    }
  }

  void resume(boolean calledTools) {
    resumed = true;
    if (calledTools) {
      callerKey = new CallerKey(Instant.MIN);
    }
  }

  void stateChanged() {
    catalogWaiter.recheck();
  }

  void catalogChanged(Set<ListKind> lists, Catalog now) {
    for (ListKind kind : lists) {
      dispatcher.announce(any -> true, kind);
      // A list's first fetch is not a change, unless the client may already hold that list.
      if (stdioClient != null
          && (lastCatalog.knows(kind)
              || stdioClient.session().hasIncompleteList(kind)
              || resumed)) {
        stdioClient.session().announce(kind.changeNotification());
      }
    }
    lastCatalog = now;
    catalogWaiter.recheck();
  }

  boolean awaitsServer() {
    return !waiting.isEmpty();
  }

  /** Ends the requests that only wait for notifications, because the client has closed its end. */
  void stopListening() {
    dispatcher.stopListening();
  }

  void close() {
    cancelStartupProbe();
    while (!waiting.isEmpty()) {
      Waiting next = waiting.remove();
      if (next.message.isRequest()) {
        next.responder.drop(next.message.id());
      }
    }
    closeClient();
  }

  private void closeClient() {
    if (stdioClient != null) {
      stdioClient.session().close();
      bridged.removeClient(stdioClient);
    }
  }

  /**
   * Sets the client, unless its revision and capabilities are unchanged. A client whose {@code
   * server/discover} timed out falls back to {@code initialize}, and may then offer more.
   */
  private void setClient(StdioClient next) {
    StdioClient last = stdioClient;
    if (last != null && last.offer().key().equals(next.offer().key())) {
      return;
    }
    closeClient();
    stdioClient = next;

    bridged.addClient(next);
    savedTools.believe(bridged.savedTools());
    next.handshakeResult.thenRun(this::dispatchWhenReady);
  }

  private void dispatchWhenReady() {
    StdioClient client = stdioClient;
    if (client == null) {
      waiting.clear(); // Drop notifications that came before any request.
    } else if (client.handshakeResult.isDone()) {
      cancelStartupProbe();
      while (!waiting.isEmpty()) {
        Waiting next = waiting.remove();
        dispatch(client, next.message, next.responder);
      }
    } else if (startupProbe == null && !client.hasHandshakeResult()) {
      Caller caller = RequestContext.of(client.session(), view, null, false).caller();
      startupProbe =
          server.call(
              new CallRequest(Principal.ANYONE, caller, PING, null, loop), new StartupProbe());
    }
  }

  private void cancelStartupProbe() {
    if (startupProbe != null) {
      startupProbe.cancel("the server has answered");
      startupProbe = null;
    }
  }

  private void dispatch(StdioClient from, Message message, Responder responder) {
    HandshakeResult handshake = from.handshakeResult.join();
    if (StatelessRequests.isMeant(message) && message.isRequest()) {
      dispatcher.request(
          StatelessRequests.senderOf(message, from.session(), view, folder), message, responder);
      return;
    } else if (message.is("initialize")
        && message.isRequest()
        && !handshake.revision().isStateless()
        && !bridged.isShared()
        && !server.definition().settings().has(Setting.PROTOCOL_VERSION)) {
      from.session().introduce(from.offer());
      responder.reply(Message.result(message.id(), server.review(handshake).toInitializeResult()));
      return;
    } else if (!message.is("initialize") && !from.offer().revision().isStateless()) {
      from.markInitialized();
    }
    RequestContext context = RequestContext.of(from.session(), view, folder, false);
    if (message.isRequest()) {
      dispatcher.request(context, message, responder);
    } else if (message.is("notifications/roots/list_changed") && !bridged.isShared()) {
      server.sendNotification(message);
    } else {
      dispatcher.receive(context, message);
    }
  }

  /** Passes on a notification of a shared server that belongs to no call. */
  void broadcast(Message notification) {
    if (stdioClient != null) {
      stdioClient.push(notification);
    }
  }

  /**
   * Fails the queued requests. During the first start, sends another probe instead, because that
   * start may be slow and one failure proves little.
   */
  private void startupProbeFailed(Outcome.Failed failed) {
    startupProbe = null;
    if (failed.server().restarts() == 0
        && (failed.server().attempting() || failed.server().nextAttempt() != null)) {
      dispatchWhenReady();
      return;
    }
    while (!waiting.isEmpty()) {
      Waiting next = waiting.remove();
      if (next.message.isRequest()) {
        next.responder.reply(FailureReplies.failure(next.message, failed, ""));
      }
    }
  }

  private final class StartupProbe implements CallListener {
    @Override
    public void ended(Outcome outcome) {
      if (outcome instanceof Outcome.Failed failed) {
        loop.execute(() -> startupProbeFailed(failed));
      }
    }
  }
}
