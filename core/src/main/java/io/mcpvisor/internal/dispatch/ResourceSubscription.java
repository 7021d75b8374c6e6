package io.mcpvisor.internal.dispatch;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One client's subscription to one resource, at each server that may have it. */
final class ResourceSubscription {
  /** Further updates are dropped. Nothing is lost, because each says only "read it again". */
  private static final int MAX_QUEUED = 256;

  private final Map<Route, Consumer<Message>> subscribers = new LinkedHashMap<>();
  private final AtomicInteger queued = new AtomicInteger();
  private final Executor loop;
  private boolean stopped;

  ResourceSubscription(
      ServerView view, List<Route> routes, Executor loop, Consumer<Message> onUpdate) {
    this.loop = loop;
    for (Route route : routes) {
      if (maySubscribe(route.server().catalog().handshakeResult())) {
        UnaryOperator<String> exposed = uri -> view.expose(route.server(), uri);
        subscribers.put(
            route,
            update ->
                enqueue(
                    () ->
                        onUpdate.accept(
                            update.editParams(params -> ResourceHandler.expose(params, exposed)))));
      }
    }
  }

  boolean isPossible() {
    return !subscribers.isEmpty();
  }

  /** Subscribes. The future completes on any thread, with an error only if every server refuses. */
  CompletableFuture<Optional<Message>> start() {
    return subscribers.entrySet().stream()
        .map(each -> subscribe(each.getKey(), each.getValue()))
        .reduce(
            (one, other) ->
                one.thenCombine(other, (first, second) -> first.isPresent() ? second : first))
        .orElse(CompletableFuture.completedFuture(Optional.empty()));
  }

  void stop() {
    stopped = true;
    subscribers.forEach(
        (route, subscriber) -> route.server().unsubscribe(route.name(), subscriber));
  }

  /**
   * Release 1 of the Python SDK declares no subscriptions even if it has them, so an old server is
   * asked.
   */
  private static boolean maySubscribe(@Nullable HandshakeResult handshake) {
    return handshake == null
        || handshake.offers("resources", "subscribe")
        || (handshake.offers("resources") && !handshake.revision().isStateless());
  }

  /** Only a running server can say whether it has subscriptions that it has not declared. */
  private CompletableFuture<Optional<Message>> subscribe(
      Route route, Consumer<Message> subscriber) {
    Upstream server = route.server();
    if (server.catalog().handshakeResult() == null
        || server.catalog().offers("resources", "subscribe")) {
      return server.subscribe(route.name(), subscriber);
    }
    return server
        .wake()
        .thenComposeAsync(
            status ->
                status.state() == ServerState.READY && !stopped
                    ? server.subscribe(route.name(), subscriber)
                    : CompletableFuture.completedFuture(
                        Optional.of(
                            Message.error(
                                Json.NULL,
                                ErrorCode.METHOD_NOT_FOUND,
                                "The server declares no subscriptions, and is not ready to be asked for one."))),
            loop);
  }

  private void enqueue(Runnable delivery) {
    if (queued.get() < MAX_QUEUED) {
      queued.incrementAndGet();
      loop.execute(
          () -> {
            queued.decrementAndGet();
            if (!stopped) {
              delivery.run();
            }
          });
    }
  }
}
