package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.ClientOffer;
import io.mcpvisor.internal.concurrent.CallbackQueue;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.LogLevel;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.OnceLog;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends each request of a client into the call pipeline, and chooses its handler. The handler
 * answers the request, or forwards it to a server.
 *
 * <p>{@link #request} enters the {@link CallPipeline}, whose router step runs {@link #route} and
 * then {@link #serve}. A handler that forwards the request hands it back to the pipeline's
 * remaining steps.
 */
public final class Dispatcher {
  /** The methods that 2026-07-28 removed. */
  private static final Set<String> ONLY_STATEFUL =
      Set.of(
          "initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe");

  /** The methods that 2026-07-28 added. */
  private static final Set<String> ONLY_STATELESS =
      Set.of("server/discover", "subscriptions/listen");

  private final Executor loop;
  private final CatalogHandler catalog;
  private final ResourceHandler resources;
  private final ToolAndPromptHandler toolsAndPrompts;
  private final ListenHandler listenHandler;
  private final SuspendedCalls suspendedCalls;
  private final TaskHandler tasks;
  private final OtherMessages others;
  private final RootsFetcher roots;
  private final BuiltInTools builtIn;
  private final SearchTools search;
  private final LongResults longResults;
  private final CallPipeline pipeline;
  private final Function<Status, String> hints;
  private int openRequests;
  private @Nullable CompletableFuture<Void> drained;

  /** Creates the dispatcher for one client and its one server. */
  public Dispatcher(
      CallbackQueue loop,
      MemoryBudgets memory,
      CatalogWaiter catalogWaiter,
      Oversight oversight,
      Consumer<String> warnings) {
    this(
        loop,
        loop,
        Settings.DEFAULTS,
        memory,
        catalogWaiter,
        InstanceResolver.SETTLED,
        new CallPipeline(memory.replies(), loop, oversight),
        status -> "",
        warnings);
  }

  /**
   * Creates a dispatcher.
   *
   * @param hints gives a sentence on what a person can do for a server that is down, or ""
   * @param warnings is told what is dropped
   */
  public Dispatcher(
      Executor loop,
      Clock clock,
      Settings limits,
      MemoryBudgets memory,
      CatalogWaiter catalogWaiter,
      InstanceResolver instances,
      CallPipeline pipeline,
      Function<Status, String> hints,
      Consumer<String> warnings) {
    this.others = new OtherMessages(instances, new OnceLog(warnings));
    this.tasks = new TaskHandler(memory.store(), clock, loop);
    AppRouter apps = new AppRouter();
    this.pipeline = pipeline;
    this.hints = hints;
    this.builtIn = new BuiltInTools(limits.get(Setting.BUILT_IN_TOOLS), pipeline::rules, loop);
    this.roots = new RootsFetcher(instances, clock, loop);
    this.loop = loop;
    this.catalog =
        new CatalogHandler(
            catalogWaiter, builtIn, others, pipeline::rules, memory.replies(), clock, loop);
    this.resources = new ResourceHandler(catalogWaiter, apps, loop);
    this.search = new SearchTools(catalogWaiter, pipeline::rules, loop);
    this.longResults = new LongResults(memory.store(), clock, loop);
    this.toolsAndPrompts =
        new ToolAndPromptHandler(
            catalogWaiter, resources, apps, longResults, pipeline::rules, clock);
    this.listenHandler = new ListenHandler(resources, tasks, loop, limits);
    this.suspendedCalls = new SuspendedCalls(clock, loop, memory.store());
  }

  /** Returns the revision to use with a client that sends this {@code initialize}. */
  public static Revision negotiate(Message initialize) {
    Revision wanted = Revision.of(initialize.params().get("protocolVersion").text());
    return wanted == null || wanted.isStateless() ? Revision.LATEST_STATEFUL : wanted;
  }

  /** Returns what a client says of itself in {@code initialize}, or in a request on 2026-07-28. */
  public static ClientOffer offerOf(Message request) {
    boolean stateless = StatelessRequests.isMeant(request);
    Json capabilities =
        stateless
            ? request.meta().get(RequestMeta.CAPABILITIES)
            : request.params().get("capabilities");
    return new ClientOffer(
        stateless ? Revision.LATEST : negotiate(request),
        capabilities.isObject() ? capabilities : Json.EMPTY_OBJECT,
        stateless
            ? request.meta().get(RequestMeta.CLIENT_INFO)
            : request.params().get("clientInfo"),
        request.is("initialize") ? RequestMeta.ofApplication(request) : Json.MISSING);
  }

  /** Handles a client's request. The responder gets the reply, now or later. */
  public void request(RequestContext context, Message sent, Responder responder) {
    IndirectCall indirect = IndirectCall.of(context, sent);
    Message request = indirect == null ? sent : indirect.request();
    boolean stateless = context.revision().isStateless();
    if (stateless && suspendedCalls.resume(context, request, responder)) {
      return;
    } else if (!context.session().isPerRequest() && (stateless || request.is("initialize"))) {
      context.session().introduce(offerOf(request));
    }
    InboundRequest inbound =
        new InboundRequest(
            context,
            request,
            stateless ? suspendedCalls.begin(context, request, responder) : responder,
            tasks,
            loop,
            hints);
    inbound.setIndirect(indirect);
    openRequests++;
    inbound.onEnd(this::requestEnded);
    inbound.start(pipeline, this::route);
  }

  /** Handles a client's notification, or its reply to a server's request. */
  public void receive(RequestContext context, Message message) {
    if (Rules.isAmbiguous(message)) {
      others.dropAmbiguous(context);
    } else if (message.isReply()) {
      context.session().answer(message);
    } else if (message.is("notifications/roots/list_changed")) {
      roots.changed(context, message);
    } else if (message.is("notifications/cancelled")) {
      String reason = message.params().get("reason").text();
      context
          .session()
          .cancel(
              message.params().get("requestId"),
              reason.isEmpty() ? "the client cancelled" : reason);
    } else {
      others.notify(context, message);
    }
  }

  /** Notifies the open {@code subscriptions/listen} requests that a list has changed. */
  public void announce(Predicate<ServerView> affected, ListKind kind) {
    listenHandler.announce(affected, kind);
  }

  /** Returns the view of each open {@code subscriptions/listen} request. */
  public Stream<ServerView> listeningViews() {
    return listenHandler.views();
  }

  /** Ends the {@code subscriptions/listen} requests, which would otherwise stay open for ever. */
  public void stopListening() {
    listenHandler.endAll();
  }

  /**
   * Refuses new requests, and completes {@code done} when the open ones have ended. A running task
   * counts as open until its client has fetched its end.
   */
  public void drain(CompletableFuture<Void> done) {
    drained = done;
    pipeline.shutDown();
    for (ClientTask task : tasks.running().toList()) {
      openRequests++;
      task.delivered.thenRunAsync(this::requestEnded, loop);
    }
    stopListening();
    if (openRequests == 0) {
      done.complete(null);
    }
  }

  private void route(InboundRequest inbound) {
    RequestContext context = inbound.context();
    Message request = inbound.message();
    if ((context.revision().isStateless() ? ONLY_STATEFUL : ONLY_STATELESS)
        .contains(request.method())) {
      inbound.refuse(
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: the revision "
              + context.revision().date()
              + " has no "
              + request.method()
              + ".");
    } else {
      roots.resolveView(inbound, () -> serve(inbound));
    }
  }

  private void serve(InboundRequest inbound) {
    if (!inbound.message().is("tools/call")) { // A call tells only the server that it goes to.
      boolean stateless = inbound.context().revision().isStateless();
      inbound.context().view().servers().forEach(server -> server.noteClient(stateless));
      others.noteDroppedParts(inbound.context().view(), inbound.message());
    }
    switch (inbound.message().method()) {
      case "tools/call" -> {
        if (!search.tryAnswer(inbound)
            && !longResults.tryAnswer(inbound)
            && !builtIn.tryAnswer(inbound)) {
          toolsAndPrompts.forward(inbound, ListKind.TOOLS);
        }
      }
      case "prompts/get" -> toolsAndPrompts.forward(inbound, ListKind.PROMPTS);
      case "completion/complete" -> toolsAndPrompts.complete(inbound);
      case "resources/read" -> resources.read(inbound);
      case "resources/subscribe" -> resources.subscribe(inbound);
      case "resources/unsubscribe" -> resources.unsubscribe(inbound);
      case "subscriptions/listen" -> listenHandler.listen(inbound);
      case "initialize" -> catalog.initialize(inbound);
      case "server/discover" -> catalog.discover(inbound);
      case "logging/setLevel" -> setLogLevel(inbound);
      case "ping" -> inbound.succeed(Json.EMPTY_OBJECT);
      default -> serveOther(inbound);
    }
  }

  private void serveOther(InboundRequest inbound) {
    ListKind kind = ListKind.askedBy(inbound.message().method());
    if (kind != null) {
      catalog.list(inbound, kind);
    } else if (TaskHandler.serves(inbound)) {
      tasks.serve(inbound);
    } else {
      others.request(inbound);
    }
  }

  private static void setLogLevel(InboundRequest inbound) {
    String level = inbound.message().params().get("level").text();
    if (!LogLevel.ALL.contains(level)) {
      inbound.refuse(
          ErrorCode.INVALID_PARAMS,
          "The level must be one of: " + String.join(", ", LogLevel.ALL) + ".");
      return;
    }
    ClientSession session = inbound.context().session();
    List<Upstream> servers = inbound.context().view().servers();
    Object requester = new Object();
    session.setLogLevel(level);
    servers.forEach(server -> server.setLogLevel(requester, level));
    session.hold("log level", () -> servers.forEach(server -> server.setLogLevel(requester, null)));
    inbound.succeed(Json.EMPTY_OBJECT);
  }

  private void requestEnded() {
    if (--openRequests == 0 && drained != null) {
      drained.complete(null);
    }
  }
}
