package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.Latecomers;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.SingleView;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.routing.Whereabouts;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.Content;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.Message;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Routes requests that name a resource, and keeps the URIs in replies readable. */
final class ResourceRequests {
  private final Latecomers latecomers;
  private final Executor loop;

  ResourceRequests(Latecomers latecomers, Executor loop) {
    this.latecomers = latecomers;
    this.loop = loop;
  }

  void read(Relay relay) {
    Message request = relay.request();
    // Answers to one server's questions must not go to others that are only being tried.
    Message afresh = request.withParam("inputResponses", null).withParam("requestState", null);
    locate(
        relay,
        request.params().get("uri"),
        routes -> readInTurn(relay, routes.size() == 1 ? request : afresh, routes));
  }

  void subscribe(Relay relay) {
    Json uri = relay.request().params().get("uri");
    Session session = relay.client().session();
    locate(
        relay,
        uri,
        routes -> {
          Watch watch = new Watch(relay.client().view(), routes, loop, session::push);
          if (!watch.isPossible()) {
            relay.refuse(
                ErrorCode.METHOD_NOT_FOUND,
                "The server of "
                    + Text.quoted(uri.text())
                    + " offers no subscriptions. Read it again when you need it.");
            return;
          }
          String key = subscriptionKey(uri);
          // The new watch starts before an earlier one ends, so the server sees no gap.
          CompletableFuture<Optional<Message>> answer = watch.start();
          session.hold(key, watch::stop);
          answer.thenAcceptAsync(
              refusal -> {
                refusal.ifPresent(error -> session.release(key));
                relay.reply(refusal.orElse(Message.result(Json.NULL, Json.EMPTY_OBJECT)));
              },
              loop);
        });
  }

  void unsubscribe(Relay relay) {
    relay.client().session().release(subscriptionKey(relay.request().params().get("uri")));
    relay.succeed(Json.EMPTY_OBJECT);
  }

  /** Passes on the routes to try, of which there is at least one, or else refuses the request. */
  void locate(Relay relay, Json named, Consumer<List<Route>> then) {
    if (!named.isString()) {
      relay.refuse(ErrorCode.INVALID_PARAMS, relay.request().method() + " needs a \"uri\".");
      return;
    }
    View view = relay.client().view();
    awaitLists(
        view,
        () -> {
          Whereabouts found = view.locate(named.text());
          String resource = "The resource " + Text.quoted(named.text());
          if (!found.routes().isEmpty()) {
            then.accept(found.routes());
          } else if (!found.alternatives().isEmpty()) {
            relay.refuse(
                ErrorCode.INVALID_PARAMS,
                resource
                    + " is offered by several servers. Use one of: "
                    + String.join(", ", found.alternatives()));
          } else {
            relay.reply(
                Message.error(
                    Json.NULL,
                    ErrorCode.RESOURCE_NOT_FOUND,
                    resource + " was not found: no server offers resources.",
                    Json.object("uri", named)));
          }
        });
  }

  void awaitLists(View view, Runnable then) {
    latecomers.awaitKnown(
        view.servers(),
        catalog -> catalog.knows(Listing.RESOURCES) && catalog.knows(Listing.TEMPLATES),
        Long.MAX_VALUE,
        then);
  }

  /**
   * Gives the links and embedded resources in a tool's or a prompt's result their clients' URIs.
   */
  static Message exposeLinks(View view, Supervisor server, Message reply) {
    if (view instanceof SingleView || !server.catalog().offers("resources")) {
      return reply;
    }
    return Content.edit(
        reply,
        block ->
            switch (block.get("type").text()) {
              case "resource_link" -> expose(block, uri -> view.expose(server, uri));
              case "resource" ->
                  block.update(
                      "resource", resource -> expose(resource, uri -> view.expose(server, uri)));
              default -> block;
            });
  }

  private void readInTurn(Relay relay, Message request, List<Route> routes) {
    Route route = routes.get(0);
    String asked = relay.request().params().get("uri").text();
    relay.forward(
        route.server(),
        request.editParams(params -> expose(params, uri -> route.name())),
        reply -> {
          if (reply.isError() && routes.size() > 1) {
            readInTurn(relay, request, routes.subList(1, routes.size()));
            return;
          }
          if (!reply.isError()) {
            relay
                .client()
                .view()
                .expose(route.server(), route.name()); // From now on it leads there.
          }
          UnaryOperator<String> exposed =
              uri ->
                  uri.equals(route.name())
                      ? asked
                      : relay.client().view().expose(route.server(), uri);
          relay.reply(
              reply.editResult(
                  result ->
                      result.update(
                          "contents", all -> all.map(contents -> expose(contents, exposed)))));
        });
  }

  /** Leaves the bytes of a URI that stays the same. */
  static Json expose(Json holder, UnaryOperator<String> rename) {
    return holder.update(
        "uri",
        uri -> {
          String renamed = uri.isString() ? rename.apply(uri.text()) : "";
          return renamed.equals(uri.text()) ? uri : Json.of(renamed);
        });
  }

  private static String subscriptionKey(Json uri) {
    return "subscription " + uri.text();
  }
}
