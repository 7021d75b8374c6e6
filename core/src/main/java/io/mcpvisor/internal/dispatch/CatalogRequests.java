package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.catalog.Greeting;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.Latecomers;
import io.mcpvisor.internal.routing.SingleView;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.ByteBudget;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.Revision;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;

/** Answers the requests that the catalogs can: the handshake, and the lists. */
final class CatalogRequests {
  /** Many clients wait for a handshake before they show anything, and other servers are ready. */
  private static final long MERGED_GREETING_MILLIS = 1500;

  private static final long RETRY_MILLIS = 100;

  private final Latecomers latecomers;
  private final BuiltInTools builtIn;
  private final Clock clock;
  private final ByteBudget budget;
  private final Executor loop;

  CatalogRequests(
      Latecomers latecomers, BuiltInTools builtIn, ByteBudget budget, Clock clock, Executor loop) {
    this.budget = budget;
    this.loop = loop;
    this.builtIn = builtIn;
    this.latecomers = latecomers;
    this.clock = clock;
  }

  void initialize(Relay relay) {
    greet(
        relay,
        greeting ->
            Json.object("protocolVersion", relay.client().revision().date())
                .with("serverInfo", greeting.serverInfo()));
  }

  void discover(Relay relay) {
    greet(relay, greeting -> Json.object("supportedVersions", Revision.dates()));
  }

  /** In one page: many clients read no more than that. */
  void list(Relay relay, Listing listing) {
    if (!relay.request().params().get("cursor").text().isEmpty()) {
      relay.refuse(
          ErrorCode.INVALID_PARAMS,
          "This cursor is not from this gateway, which lists all in one page. Leave it out.");
      return;
    }
    View view = relay.client().view();
    latecomers.awaitList(
        view.servers(),
        listing,
        () -> {
          if (view instanceof SingleView single
              && !single.server().catalog().knows(listing)
              && !single.server().status().isExpected()) {
            relay.fail(Replies.neverUp(single.server().status(), clock.now()));
          } else if (view instanceof SingleView && !view.greeting().offers(listing.capability())) {
            relay.refuse(
                ErrorCode.METHOD_NOT_FOUND,
                "Method not found: this server offers no " + listing.capability() + ".");
          } else {
            long size = view.entries(listing).stream().mapToLong(Json::size).sum();
            succeedWhenRoom(relay, size, 0, () -> page(relay, listing));
          }
        });
  }

  private Json page(Relay relay, Listing listing) {
    View view = relay.client().view();
    long ttl =
        view.servers().stream()
            .filter(
                server ->
                    server.catalog().offers(listing.capability())
                        || !server.catalog().knows(listing))
            .mapToLong(server -> server.ttlMillis(listing))
            .min()
            .orElse(0);
    return Json.object(listing.field(), builtIn.entries(view, listing))
        .with("ttlMs", relay.client().revision().isStateless() ? ttl : null);
  }

  private void greet(Relay relay, Function<Greeting, Json> opening) {
    View view = relay.client().view();
    // A list that is refused takes its capability away, so the lists must be in.
    latecomers.awaitKnown(
        view.servers(),
        catalog -> catalog.knows(Listing.TOOLS) && catalog.knows(Listing.PROMPTS),
        view instanceof SingleView ? Long.MAX_VALUE : MERGED_GREETING_MILLIS,
        () -> {
          Greeting greeting = view.greeting();
          succeedWhenRoom(
              relay,
              greeting.instructions().length(),
              0,
              () ->
                  opening
                      .apply(greeting)
                      .with("capabilities", greeting.capabilities())
                      .with(
                          "instructions",
                          greeting.instructions().isEmpty() ? null : greeting.instructions()));
        });
  }

  /** No server stands behind these answers whose pipe could push back, so they wait here. */
  private void succeedWhenRoom(Relay relay, long size, long waited, Supplier<Json> result) {
    if (relay.hasEnded()) {
      return;
    } else if (budget.hasRoomForList(size)) {
      relay.succeed(result.get());
    } else if (waited < ByteBudget.PATIENCE.toMillis()) {
      Runnable again = () -> succeedWhenRoom(relay, size, waited + RETRY_MILLIS, result);
      clock.schedule(RETRY_MILLIS, () -> loop.execute(again));
    } else {
      relay.refuse(ErrorCode.INTERNAL_ERROR, "The answer " + budget.refusal() + ". Try again.");
    }
  }
}
