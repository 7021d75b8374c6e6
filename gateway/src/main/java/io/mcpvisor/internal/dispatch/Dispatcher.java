package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.Latecomers;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.ByteBudget;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.Message;
import io.mcpvisor.internal.wire.Product;
import io.mcpvisor.internal.wire.Revision;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Answers each of a client's messages, or passes it to the server that it is for. */
public final class Dispatcher {
  private final Executor loop;
  private final ByteBudget budget;
  private final Latecomers latecomers;
  private final NamedRequests named;
  private int openRequests;
  private @Nullable CompletableFuture<Void> drained;

  public Dispatcher(Executor loop, Clock clock, ByteBudget budget, Latecomers latecomers) {
    this.loop = loop;
    this.budget = budget;
    this.latecomers = latecomers;
    this.named = new NamedRequests(latecomers, clock);
  }

  /** The revision that we speak with a client that opens with this {@code initialize}. */
  public static Revision negotiate(Message initialize) {
    Revision wanted = Revision.of(initialize.params().get("protocolVersion").text());
    return wanted == null || wanted.isStateless() ? Revision.LATEST_STATEFUL : wanted;
  }

  public void request(Client client, Message request, Responder responder) {
    Relay relay = new Relay(client, request, responder, loop, budget, ended -> requestEnded());
    openRequests++;
    relay.begin();
    if (drained != null) {
      relay.refuse(
          ErrorCode.INTERNAL_ERROR,
          "The gateway is shutting down. The request was not sent; repeat it when the gateway is back.");
      return;
    }
    switch (request.method()) {
      case "tools/call" -> named.callTool(relay);
      case "tools/list" -> list(relay, Listing.TOOLS);
      case "initialize" -> greet(relay);
      case "ping" -> relay.succeed(Json.EMPTY_OBJECT);
      default ->
          relay.refuse(
              ErrorCode.METHOD_NOT_FOUND,
              "Method not found: "
                  + Text.quoted(request.method())
                  + ". The handshake's capabilities say what is served.");
    }
  }

  /** Takes a notification, or the reply to something that a server asked. */
  public void receive(Client client, Message message) {
    if (message.isReply()) {
      client.session().answer(message);
    } else if (message.is("notifications/cancelled")) {
      String reason = message.params().get("reason").text();
      client
          .session()
          .cancel(
              message.params().get("requestId"),
              reason.isEmpty() ? "the client cancelled" : reason);
    }
  }

  /** Refuses new requests, and completes when those that are open have ended. */
  public void drain(CompletableFuture<Void> done) {
    drained = done;
    if (openRequests == 0) {
      done.complete(null);
    }
  }

  private void requestEnded() {
    if (--openRequests == 0 && drained != null) {
      drained.complete(null);
    }
  }

  private void greet(Relay relay) {
    relay.succeed(
        Json.object("protocolVersion", relay.client().revision().date())
            .with("capabilities", Json.object("tools", Json.object("listChanged", true)))
            .with("serverInfo", Product.INFO));
  }

  /** In one page: many clients read no more than that. */
  private void list(Relay relay, Listing listing) {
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
        () -> relay.succeed(Json.object(listing.field(), view.entries(listing))));
  }
}
