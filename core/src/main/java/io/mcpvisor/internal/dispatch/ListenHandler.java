package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.TaskHandle;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The open {@code subscriptions/listen} requests of clients on 2026-07-28. */
final class ListenHandler {
  private final ResourceHandler resources;
  private final TaskHandler tasks;
  private final Executor loop;
  private final Settings limits;

  /** Each acknowledged request, and the filter that was granted to it. */
  private final Map<InboundRequest, Json> open = new LinkedHashMap<>();

  private boolean stopped;

  ListenHandler(ResourceHandler resources, TaskHandler tasks, Executor loop, Settings limits) {
    this.tasks = tasks;
    this.resources = resources;
    this.loop = loop;
    this.limits = limits;
  }

  static boolean isKnownFilter(String key) {
    return key.equals("resourceSubscriptions")
        || key.equals("taskIds")
        || ListKind.ALL.stream().anyMatch(kind -> kind.filterKey().equals(key));
  }

  void listen(InboundRequest inbound) {
    Json wanted = inbound.message().params().get("notifications");
    if (!wanted.isObject()) {
      inbound.refuse(
          ErrorCode.INVALID_PARAMS,
          "subscriptions/listen needs a \"notifications\" object, such as {\"toolsListChanged\": true}.");
    } else if (open.size() >= limits.get(Setting.MAX_SESSIONS)) {
      inbound.refuse(
          ErrorCode.INTERNAL_ERROR,
          "Open subscriptions are at the limit of " + limits.describe(Setting.MAX_SESSIONS) + ".");
    } else if (!wanted.get("taskIds").items().isEmpty()
        && !inbound.context().caller().takesUnaskedTasks()) {
      inbound.finish(
          new Outcome.Denied(Task.extensionRequired("taskIds is part of an extension.")));
    } else if (wanted.get("resourceSubscriptions").items().isEmpty()) {
      acknowledge(inbound, wanted, Set.of());
    } else {
      resources.awaitLists(inbound.context().view(), () -> subscribeToResources(inbound, wanted));
    }
  }

  Stream<ServerView> views() {
    return open.keySet().stream().map(inbound -> inbound.context().view());
  }

  void announce(Predicate<ServerView> affected, ListKind kind) {
    open.forEach(
        (inbound, filter) -> {
          if (filter.has(kind.filterKey()) && affected.test(inbound.context().view())) {
            send(inbound, Message.of(kind.changeNotification(), Json.MISSING));
          }
        });
  }

  /**
   * Ends each request with a result, which tells the client that its stream was ended on purpose.
   */
  void endAll() {
    stopped = true;
    List.copyOf(open.keySet())
        .forEach(
            inbound ->
                inbound.succeed(
                    Json.object(
                        "_meta", Json.object(RequestMeta.SUBSCRIPTION, inbound.message().id()))));
  }

  private void subscribeToResources(InboundRequest inbound, Json wanted) {
    ServerView view = inbound.context().view();
    Map<String, CompletableFuture<Optional<Message>>> answers = new LinkedHashMap<>();
    for (Json uri : wanted.get("resourceSubscriptions").items()) {
      ResourceSubscription subscription =
          new ResourceSubscription(
              view, view.locate(uri.text()).routes(), loop, update -> send(inbound, update));
      if (subscription.isPossible() && !answers.containsKey(uri.text())) {
        answers.put(uri.text(), subscription.start());
        inbound.onEnd(subscription::stop);
      }
    }
    CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
        .thenRunAsync(
            () -> {
              answers.values().removeIf(answer -> answer.join().isPresent());
              acknowledge(inbound, wanted, answers.keySet());
            },
            loop);
  }

  private void acknowledge(InboundRequest inbound, Json wanted, Set<String> uris) {
    HandshakeResult offer = inbound.context().view().handshakeResult();
    Json granted = Json.EMPTY_OBJECT;
    for (ListKind kind : ListKind.ALL) {
      if (wanted.get(kind.filterKey()).isTrue() && offer.offers(kind.capability())) {
        granted = granted.with(kind.filterKey(), true);
      }
    }
    granted = granted.with("resourceSubscriptions", uris.isEmpty() ? null : uris);
    List<ClientTask> observed =
        wanted.get("taskIds").items().stream()
            .map(id -> tasks.find(inbound, id.text()))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    granted =
        granted.with(
            "taskIds",
            observed.isEmpty() ? null : observed.stream().map(task -> task.key.id()).toList());
    open.put(inbound, granted);
    inbound.onEnd(() -> open.remove(inbound));
    if (send(
        inbound,
        Message.of(
            "notifications/subscriptions/acknowledged", Json.object("notifications", granted)))) {
      ClientSession session = inbound.context().session();
      session.listenStreamOpened();
      inbound.onEnd(session::listenStreamClosed);
      observed.forEach(task -> observe(inbound, task));
      if (stopped) {
        endAll(); // This request was still waiting for a server when the others were ended.
      }
    } else {
      inbound.refuse(
          ErrorCode.INVALID_REQUEST,
          "subscriptions/listen is answered with a stream. Add text/event-stream to the Accept header.");
    }
  }

  private void observe(InboundRequest inbound, ClientTask task) {
    Runnable notify = () -> send(inbound, Message.of(Task.NEW_NOTIFICATION, task.get()));
    inbound.onEnd(task.observe(notify));
    TaskHandle handle = task.use();
    if (handle != null) {
      handle.awaitResult();
    }
    if (!task.get().get("status").text().equals(Task.WORKING)) {
      notify.run(); // The change has come before the subscription.
    }
  }

  /** Sends a notification, but never before the acknowledgement. */
  private boolean send(InboundRequest inbound, Message notification) {
    return open.containsKey(inbound)
        && inbound.notifyClient(
            notification.withMeta(RequestMeta.SUBSCRIPTION, inbound.message().id()));
  }
}
