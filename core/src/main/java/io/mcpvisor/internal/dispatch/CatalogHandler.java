package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.FailureCause;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers the handshake and the list requests from the servers' catalogs. */
final class CatalogHandler {
  /**
   * How long a merged view's handshake waits for a slow server. Many clients show nothing before
   * the handshake ends, though the other servers are ready.
   */
  private static final long MERGED_HANDSHAKE_MILLIS = 1500;

  private static final long RETRY_MILLIS = 100;

  static final String FOREIGN_CURSOR =
      "This cursor is not from this gateway, which returns each list in one page. Leave the cursor out.";

  private final CatalogWaiter catalogWaiter;
  private final BuiltInTools builtIn;
  private final OtherMessages others;
  private final Supplier<Rules> rules;
  private final Clock clock;
  private final ByteBudget budget;
  private final Executor loop;

  CatalogHandler(
      CatalogWaiter catalogWaiter,
      BuiltInTools builtIn,
      OtherMessages others,
      Supplier<Rules> rules,
      ByteBudget budget,
      Clock clock,
      Executor loop) {
    this.others = others;
    this.rules = rules;
    this.budget = budget;
    this.loop = loop;
    this.builtIn = builtIn;
    this.catalogWaiter = catalogWaiter;
    this.clock = clock;
  }

  void initialize(InboundRequest inbound) {
    answerHandshake(
        inbound,
        handshakeResult ->
            handshakeResult
                .otherMembers()
                .with("protocolVersion", inbound.context().revision().date())
                .with("serverInfo", handshakeResult.serverInfo()));
  }

  void discover(InboundRequest inbound) {
    answerHandshake(
        inbound,
        handshakeResult ->
            handshakeResult.otherMembers().with("supportedVersions", Revision.dates()));
  }

  /** Answers with the whole list in one page, because many clients read only the first page. */
  void list(InboundRequest inbound, ListKind kind) {
    if (!inbound.message().params().get("cursor").text().isEmpty()) {
      inbound.refuse(ErrorCode.INVALID_PARAMS, FOREIGN_CURSOR);
      return;
    }
    ServerView view = inbound.context().view();
    boolean searches = kind == ListKind.TOOLS && view.ranker() != null;
    Runnable answer = () -> answerList(inbound, kind, searches);
    if (searches) {
      catalogWaiter.awaitList(
          view.servers().stream()
              .filter(server -> server.definition().settings().has(Setting.LISTED_TOOLS))
              .toList(),
          kind,
          answer);
    } else {
      catalogWaiter.awaitList(view, kind, answer);
    }
  }

  private void answerList(InboundRequest inbound, ListKind kind, boolean searches) {
    ServerView view = inbound.context().view();
    if (!view.servers().stream().allMatch(server -> server.catalog().knows(kind))) {
      inbound.context().session().noteIncompleteList(kind);
    }
    Outcome.Failed failure =
        view instanceof SingleServerView single ? failureOfList(single.server(), kind) : null;
    if (failure != null) {
      inbound.finish(failure);
    } else if (view instanceof SingleServerView
        && !view.handshakeResult().offers(kind.capability())) {
      inbound.refuse(
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: this server offers no " + kind.capability() + ".");
    } else {
      long size = searches ? 0 : view.entries(kind).stream().mapToLong(Json::size).sum();
      succeedWhenRoom(inbound, size, 0, () -> page(inbound, kind));
    }
  }

  /** Returns null unless there is no list to give, where an empty one would hide the cause. */
  private Outcome.@Nullable Failed failureOfList(Upstream server, ListKind kind) {
    FailureCause problem = server.listProblem(kind);
    if (problem != null && server.catalog().entries(kind).isEmpty()) {
      return new Outcome.Failed(
          Outcome.Reason.UNAVAILABLE, false, problem, server.status(), clock.now());
    }
    return server.catalog().knows(kind) || server.status().isExpected()
        ? null
        : FailureReplies.neverUp(server.status(), clock.now());
  }

  private Json page(InboundRequest inbound, ListKind kind) {
    ServerView view = inbound.context().view();
    if (kind == ListKind.TOOLS && view.ranker() == null) {
      others.noteDroppedSchemas(view);
    }
    long ttl =
        view.servers().stream()
            .filter(
                server ->
                    server.catalog().offers(kind.capability()) || !server.catalog().knows(kind))
            .mapToLong(server -> server.details(kind).ttlMillis())
            .min()
            .orElse(0);
    return others
        .membersOfList(view, kind)
        .with(
            kind.field(),
            ListAdapter.adapt(inbound, rules.get(), kind, builtIn.entries(inbound, kind)))
        .with("ttlMs", inbound.context().revision().isStateless() ? ttl : null);
  }

  private void answerHandshake(
      InboundRequest inbound, Function<HandshakeResult, Json> revisionFields) {
    ServerView view = inbound.context().view();
    // Wait for the lists too: a server that refuses a list loses that capability.
    catalogWaiter.awaitKnown(
        view.servers(),
        catalog -> catalog.knows(ListKind.TOOLS) && catalog.knows(ListKind.PROMPTS),
        view instanceof SingleServerView ? Long.MAX_VALUE : MERGED_HANDSHAKE_MILLIS,
        () -> {
          HandshakeResult handshakeResult = view.handshakeResult();
          others.noteDropped(view, handshakeResult);
          // A view declares tasks in both forms, and each client gets its own.
          Json capabilities =
              inbound.context().revision().isStateless()
                  ? handshakeResult.capabilities().without("tasks")
                  : Task.withExtension(handshakeResult.capabilities(), false);
          succeedWhenRoom(
              inbound,
              handshakeResult.instructions().length(),
              0,
              () ->
                  revisionFields
                      .apply(handshakeResult)
                      .with("capabilities", capabilities)
                      .with(
                          "instructions",
                          handshakeResult.instructions().isEmpty()
                              ? null
                              : handshakeResult.instructions()));
        });
  }

  /**
   * Answers when the memory budget has room. A server's reply waits for room in its pipe, but
   * mcpvisor builds these answers itself, so they must wait here.
   */
  private void succeedWhenRoom(
      InboundRequest inbound, long size, long waited, Supplier<Json> result) {
    if (inbound.hasEnded()) {
      return;
    } else if (budget.hasRoomForList(size)) {
      inbound.succeed(result.get());
    } else if (waited < ByteBudget.TIMEOUT.toMillis()) {
      Runnable again = () -> succeedWhenRoom(inbound, size, waited + RETRY_MILLIS, result);
      clock.schedule(RETRY_MILLIS, () -> loop.execute(again));
    } else {
      inbound.refuse(ErrorCode.INTERNAL_ERROR, "The answer " + budget.refusal() + ". Try again.");
    }
  }
}
