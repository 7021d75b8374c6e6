package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.CatalogWaiter;
import io.mcpvisor.internal.routing.ResourceCandidates;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Routes requests that name a resource, and rewrites the URIs in replies so that the client can
 * read those resources.
 */
final class ResourceHandler {
  private final CatalogWaiter catalogWaiter;
  private final AppRouter apps;
  private final Executor loop;

  ResourceHandler(CatalogWaiter catalogWaiter, AppRouter apps, Executor loop) {
    this.apps = apps;
    this.catalogWaiter = catalogWaiter;
    this.loop = loop;
  }

  void read(InboundRequest inbound) {
    Message request = inbound.message();
    // The answers to one server's questions must not reach other servers that are only being tried.
    Message withoutAnswers =
        request.withParam("inputResponses", null).withParam("requestState", null);
    locate(
        inbound,
        request.params().get("uri"),
        routes -> readInTurn(inbound, routes.size() == 1 ? request : withoutAnswers, routes));
  }

  void subscribe(InboundRequest inbound) {
    Json uri = inbound.message().params().get("uri");
    ClientSession session = inbound.context().session();
    locate(
        inbound,
        uri,
        routes -> {
          ResourceSubscription subscription =
              new ResourceSubscription(inbound.context().view(), routes, loop, session::push);
          if (!subscription.isPossible()) {
            inbound.refuse(
                ErrorCode.METHOD_NOT_FOUND,
                "The server of "
                    + Text.quoted(uri.text())
                    + " offers no subscriptions. Read it again when you need it.");
            return;
          }
          String key = subscriptionKey(uri);
          // The new subscription starts before an earlier one ends, so the server sees no gap.
          CompletableFuture<Optional<Message>> answer = subscription.start();
          session.hold(key, subscription::stop);
          answer.thenAcceptAsync(
              refusal -> {
                refusal.ifPresent(error -> session.release(key));
                inbound.finish(
                    new Outcome.Answered(
                        refusal.orElse(Message.result(Json.NULL, Json.EMPTY_OBJECT))));
              },
              loop);
        });
  }

  void unsubscribe(InboundRequest inbound) {
    inbound.context().session().release(subscriptionKey(inbound.message().params().get("uri")));
    inbound.succeed(Json.EMPTY_OBJECT);
  }

  /** Gives {@code then} the routes to try, or refuses the request if there is none. */
  void locate(InboundRequest inbound, Json uriParam, Consumer<List<Route>> then) {
    if (!uriParam.isString()) {
      inbound.refuse(ErrorCode.INVALID_PARAMS, inbound.message().method() + " needs a \"uri\".");
      return;
    }
    ServerView view = inbound.context().view();
    awaitLists(
        view,
        () -> {
          ResourceCandidates found = view.locate(uriParam.text());
          String resource = "The resource " + Text.quoted(uriParam.text());
          if (!found.routes().isEmpty()) {
            then.accept(found.routes());
          } else if (!found.alternatives().isEmpty()) {
            inbound.refuse(
                ErrorCode.INVALID_PARAMS,
                resource
                    + " is offered by several servers. Use one of: "
                    + String.join(", ", found.alternatives()));
          } else {
            inbound.finish(
                new Outcome.Denied(
                    Message.error(
                        Json.NULL,
                        ErrorCode.RESOURCE_NOT_FOUND,
                        resource + " was not found: no server offers resources.",
                        Json.object("uri", uriParam))));
          }
        });
  }

  void awaitLists(ServerView view, Runnable then) {
    catalogWaiter.awaitKnown(
        view.servers(),
        catalog -> catalog.knows(ListKind.RESOURCES) && catalog.knows(ListKind.TEMPLATES),
        Long.MAX_VALUE,
        then);
  }

  /**
   * Rewrites the URIs of the links and embedded resources in a tool's or a prompt's result, to
   * those that the client must use.
   */
  static Message exposeLinks(ServerView view, Upstream server, Message reply) {
    if (view instanceof SingleServerView || !server.catalog().offers("resources")) {
      return reply;
    }
    return Content.edit(
        reply.editResult(result -> Apps.renamePages(result, uri -> view.expose(server, uri))),
        block ->
            switch (block.get("type").text()) {
              case "resource_link" -> expose(block, uri -> view.expose(server, uri));
              case "resource" ->
                  block.update(
                      "resource", resource -> expose(resource, uri -> view.expose(server, uri)));
              default -> block;
            });
  }

  private void readInTurn(InboundRequest inbound, Message request, List<Route> routes) {
    Route route = routes.get(0);
    String asked = inbound.message().params().get("uri").text();
    inbound.forward(
        route.server(),
        request.editParams(params -> expose(params, uri -> route.name())),
        outcome -> {
          if (outcome instanceof Outcome.Answered answered && !answered.reply().isError()) {
            ServerView view = inbound.context().view();
            view.expose(route.server(), route.name()); // From now on the URI leads to this server.
            if (route.name().startsWith(Apps.SCHEME)) {
              apps.noteOpened(inbound.context(), route.server());
            }
            UnaryOperator<String> exposed =
                uri -> uri.equals(route.name()) ? asked : view.expose(route.server(), uri);
            inbound.finish(answered.editReply(reply -> exposeContents(reply, exposed)));
          } else if (routes.size() > 1) {
            readInTurn(inbound, request, routes.subList(1, routes.size()));
          } else {
            inbound.finish(outcome);
          }
        });
  }

  private static Message exposeContents(Message reply, UnaryOperator<String> rename) {
    return reply.editResult(
        result -> result.update("contents", all -> all.map(contents -> expose(contents, rename))));
  }

  /** Rewrites an object's {@code uri}. A URI that does not change keeps its bytes. */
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
