package io.mcpvisor.internal.client;

import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.LogLevel;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.OtherMembers;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.RequestFailure;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The notifications that callers have asked a server for: updates of resources, and log messages
 * from some level up. The subscriptions outlive the server's processes, and are sent to each new
 * one.
 */
public final class Subscriptions {
  /** Receives what the catalog can learn from subscriptions. */
  public interface Listener {
    /** Reports that notifications may have been missed, so that any list may have changed. */
    void invalidateAll();

    /** Passes on a reply, which may show that the server lacks a capability that it declared. */
    void noteRefusal(String method, Message reply);
  }

  private static final long RETRY_MILLIS = 2000;

  private final ServerContext context;
  private final Set<String> urisToRetry = new HashSet<>();
  private final ResettableTimer retry;
  private final Listener listener;

  /** It is synchronized for {@link #hasAny} alone, which any thread may call. */
  private final Map<String, Set<Consumer<Message>>> byUri =
      Collections.synchronizedMap(new LinkedHashMap<>());

  /** The running process's answer for each URI, which all subscribers of that URI wait for. */
  private final Map<String, CompletableFuture<Optional<Message>>> answers = new HashMap<>();

  private final Map<Object, String> logLevels = new HashMap<>();
  private @Nullable InitializedConnection connection;
  private @Nullable UpstreamListenStream listenStream;

  public Subscriptions(ServerContext context, Listener listener) {
    this.context = context;
    this.listener = listener;
    this.retry = context.newTimer(() -> resubscribe(urisToRetry));
  }

  public void attach(InitializedConnection initialized) {
    connection = initialized;
    if (initialized.isStateless()) {
      listenStream =
          new UpstreamListenStream(context, initialized, byUri.keySet(), listener::invalidateAll);
      renewListen(listenStream, List.copyOf(byUri.keySet()));
    } else {
      resubscribe(byUri.keySet());
      sendLogLevel();
    }
  }

  public boolean hasAny() {
    return !byUri.isEmpty();
  }

  public void detach() {
    if (listenStream != null) {
      listenStream.stop();
    }
    retry.clear();
    answers.clear();
    connection = null;
    listenStream = null;
  }

  /**
   * Adds a subscriber. Completes {@code done} with the server's error if it refuses. Completes it
   * with nothing if the server agrees, is down, or does not answer in time.
   */
  public void subscribe(
      String uri, Consumer<Message> subscriber, CompletableFuture<Optional<Message>> done) {
    boolean isNew = !byUri.containsKey(uri);
    if (isNew && byUri.size() >= context.settings().get(Setting.MAX_TOOLS)) {
      String why =
          "Subscriptions to this server are at the limit of "
              + context.settings().describe(Setting.MAX_TOOLS)
              + ".";
      done.complete(Optional.of(Message.error(Json.NULL, ErrorCode.INTERNAL_ERROR, why)));
      return;
    }
    byUri.computeIfAbsent(uri, unused -> new LinkedHashSet<>()).add(subscriber);
    if (connection == null) {
      done.complete(Optional.empty());
      return;
    }
    Clock.Timer timeout =
        context
            .clock()
            .schedule(
                context.settings().millis(Setting.LIST_TIMEOUT),
                () -> done.complete(Optional.empty()));
    done.thenRun(timeout::cancel);
    CompletableFuture<Optional<Message>> answer = answers.get(uri);
    if (answer == null) {
      answer =
          listenStream != null
              ? renewListen(listenStream, List.of(uri))
              : sendSubscribe(connection, uri);
    }
    answer.thenAccept(
        refusal -> {
          refusal.ifPresent(error -> remove(uri, subscriber));
          done.complete(refusal);
        });
  }

  public void unsubscribe(String uri, Consumer<Message> subscriber) {
    if (!remove(uri, subscriber)) {
      return;
    }
    if (listenStream != null) {
      listenStream.renew(refusal -> {});
    } else if (connection != null) {
      // Over HTTP, a later subscribe can overtake this request, so it is repeated after the reply.
      connection.request(
          "resources/unsubscribe",
          Json.object("uri", uri),
          reply -> resubscribe(List.of(uri)),
          failure -> {});
    }
  }

  /** Sets the level that {@code who} wants, or withdraws it if null. The server gets the lowest. */
  public void setLogLevel(Object who, @Nullable String level) {
    Optional<String> before = lowestLogLevel();
    logLevels.compute(who, (unused, old) -> level);
    if (!lowestLogLevel().equals(before)) {
      sendLogLevel();
    }
  }

  /** Handles a notification if it concerns a subscription. */
  public void notified(Message notification) {
    if (listenStream != null) {
      listenStream.notified(notification);
    }
    if (notification.is("notifications/resources/updated")) {
      Message update = RequestMeta.without(notification, RequestMeta.SUBSCRIPTION);
      String uri = update.params().get("uri").text();
      // An update may name a sub-resource of the URI that was subscribed to.
      byUri.forEach(
          (subscribed, subscribers) -> {
            boolean covers =
                uri.startsWith(subscribed)
                    && (uri.length() == subscribed.length()
                        || subscribed.endsWith("/")
                        || "/?#".indexOf(uri.charAt(subscribed.length())) >= 0);
            if (covers) {
              subscribers.forEach(subscriber -> subscriber.accept(update));
            }
          });
    }
  }

  /** Returns whether that was the last subscriber of the URI. */
  private boolean remove(String uri, Consumer<Message> subscriber) {
    Set<Consumer<Message>> subscribers = byUri.get(uri);
    if (subscribers == null || !subscribers.remove(subscriber) || !subscribers.isEmpty()) {
      return false;
    }
    byUri.remove(uri);
    answers.remove(uri);
    return true;
  }

  /** Notes that these URIs are being subscribed to. After a refusal they can be tried again. */
  private CompletableFuture<Optional<Message>> expectAnswer(List<String> uris) {
    CompletableFuture<Optional<Message>> answer = new CompletableFuture<>();
    uris.forEach(uri -> answers.put(uri, answer));
    answer.thenAccept(
        refusal -> refusal.ifPresent(error -> uris.forEach(uri -> answers.remove(uri, answer))));
    return answer;
  }

  private CompletableFuture<Optional<Message>> renewListen(
      UpstreamListenStream stream, List<String> uris) {
    CompletableFuture<Optional<Message>> answer = expectAnswer(uris);
    stream.renew(answer::complete);
    return answer;
  }

  private CompletableFuture<Optional<Message>> sendSubscribe(InitializedConnection to, String uri) {
    CompletableFuture<Optional<Message>> answer = expectAnswer(List.of(uri));
    to.request(
        "resources/subscribe",
        Json.object("uri", uri),
        reply -> {
          noteReply("resources/subscribe", reply);
          answer.complete(Optional.of(reply).filter(Message::isError));
        },
        failure -> {
          if (connection != null && failure.kind() != RequestFailure.FailureKind.REFUSED) {
            urisToRetry.add(uri);
            retry.scheduleBy(context.clock().millis() + RETRY_MILLIS);
          }
          answer.complete(Optional.empty());
        });
    return answer;
  }

  /** Subscribes again to each of these URIs that still has a subscriber. */
  private void resubscribe(Collection<String> uris) {
    InitializedConnection to = connection;
    if (to != null) {
      List<String> wanted = uris.stream().filter(byUri::containsKey).toList();
      urisToRetry.removeAll(List.copyOf(uris));
      wanted.forEach(uri -> sendSubscribe(to, uri));
    }
  }

  private void sendLogLevel() {
    Optional<String> level = lowestLogLevel();
    // From 2026-07-28 on, each request carries its own level.
    if (connection != null
        && level.isPresent()
        && !connection.isStateless()
        && connection.handshakeResult().offers("logging")) {
      connection.request(
          "logging/setLevel",
          Json.object("level", level.get()),
          reply -> noteReply("logging/setLevel", reply),
          failure -> {});
    }
  }

  private void noteReply(String method, Message reply) {
    listener.noteRefusal(method, reply);
    if (!OtherMembers.of(reply.result(), List.of()).fields().isEmpty()) {
      context.warnOnce(
          "the members of its result for "
              + method
              + " were dropped, because mcpvisor answers that request itself");
    }
  }

  private Optional<String> lowestLogLevel() {
    return LogLevel.ALL.stream().filter(logLevels::containsValue).findFirst();
  }
}
