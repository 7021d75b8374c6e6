package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.client.HandshakeResult;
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
  private boolean stopped;

  ResourceSubscription(
      ServerView view, List<Route> routes, Executor loop, Consumer<Message> onUpdate) {
    for (Route route : routes) {
      if (maySubscribe(route.server().catalog().handshakeResult())) {
        UnaryOperator<String> exposed = uri -> view.expose(route.server(), uri);
        subscribers.put(
            route,
            update ->
                enqueue(
                    loop,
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
        .map(each -> each.getKey().server().subscribe(each.getKey().name(), each.getValue()))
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

  private void enqueue(Executor loop, Runnable delivery) {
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
