package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.client.ClientOffer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The state of one client: its open requests, the questions that it has been asked, its
 * notification streams, and what it has set up at servers.
 */
public final class ClientSession {
  /** A request that has not ended. */
  public interface OpenRequest {
    void cancel(String reason);
  }

  private static final int MAX_STREAMS = 8;

  /** A session keeps no larger capabilities or info of its client. */
  private static final int MAX_OFFER_SIZE = 8 << 10;

  private final SessionClaims claims;
  private final Set<ListKind> incompleteLists = EnumSet.noneOf(ListKind.class);
  private final CallerKey callerKey;
  private final IdentityHashMap<OpenRequest, Json> requests = new IdentityHashMap<>(2);
  private final Map<String, CompletableFuture<Message>> questions = new HashMap<>(0);
  private final List<NotificationStream> streams = new ArrayList<>(0);

  /** The list changes that came while no stream was open. There are only three kinds. */
  private final Set<String> missedChanges = new LinkedHashSet<>(0);

  /** For each thing that the session has set up at a server, the action that undoes it. */
  private final Map<String, Runnable> undoActions = new HashMap<>(0);

  /** The stream that was lost last. It keeps notifications in case the client resumes it. */
  private @Nullable NotificationStream lostStream;

  private int listenStreams;

  /** Whether the client always keeps a stream open. Such a client has gone if it has none. */
  private boolean keepsStream;

  private Runnable presenceListener = () -> {};
  private ClientOffer offer;
  private String clientName;
  private boolean introduced;
  private boolean closed;
  private @Nullable ServerView view;
  private @Nullable String logLevel;

  private @Nullable String name;
  private final boolean perRequest;

  /** Creates a session. A {@code perRequest} session serves one request, and ends with it. */
  public ClientSession(SessionClaims claims, CallerKey callerKey, boolean perRequest) {
    this.perRequest = perRequest;
    this.claims = claims;
    this.offer =
        new ClientOffer(claims.revision(), claims.capabilities(), Json.MISSING, Json.MISSING);
    this.callerKey = callerKey;
    this.clientName = claims.clientName();
  }

  public SessionClaims claims() {
    return claims;
  }

  /** Notes the name under which the client finds this session, even after it has been evicted. */
  public void setName(String key) {
    name = key;
  }

  /** Returns a value that is equal for a session that is rebuilt after its eviction. */
  Object identity() {
    return claims.isSigned() ? claims.key() : name != null ? name : this;
  }

  public CallerKey callerKey() {
    return callerKey;
  }

  /** Returns what the client has said of itself. A rebuilt session knows only its claims. */
  public ClientOffer offer() {
    return offer;
  }

  /** Returns the name that the client has given itself, or "". A rebuilt session knows it too. */
  String clientName() {
    return clientName;
  }

  /** Keeps what a client says of itself in its first request. */
  public void introduce(ClientOffer said) {
    if (!introduced) {
      introduced = true;
      clientName = Text.shorten(said.info().get("name").text(), SessionClaims.MAX_CLIENT_NAME);
      Json info = said.info().size() <= MAX_OFFER_SIZE ? said.info() : said.info().without("icons");
      offer =
          new ClientOffer(
              said.revision(),
              said.capabilities().size() <= MAX_OFFER_SIZE
                  ? said.capabilities().copy()
                  : claims.capabilities(),
              info.size() <= MAX_OFFER_SIZE ? info.copy() : Json.MISSING,
              said.meta().size() <= MAX_OFFER_SIZE ? said.meta().copy() : Json.MISSING);
    }
  }

  /**
   * Returns whether the client has been answered for this list before a server had given its own.
   */
  public boolean hasIncompleteList(ListKind kind) {
    return incompleteLists.contains(kind);
  }

  void noteIncompleteList(ListKind kind) {
    incompleteLists.add(kind);
  }

  /** Returns null until the client sets a log level. */
  public @Nullable String logLevel() {
    return logLevel;
  }

  public void setLogLevel(String level) {
    logLevel = level;
  }

  /** Sets the client's view, which decides which servers' changes the client is notified of. */
  public void setView(ServerView current) {
    view = current;
  }

  public @Nullable ServerView view() {
    return view;
  }

  /** Keeps an action that runs when its key is released or used again, or when the session ends. */
  public void hold(String key, Runnable undo) {
    release(key);
    undoActions.put(key, undo);
    if (closed) {
      release(key); // The session was closed while the request waited.
    }
  }

  public void release(String key) {
    Runnable undo = undoActions.remove(key);
    if (undo != null) {
      undo.run();
    }
  }

  public void opened(Json id, OpenRequest request) {
    requests.put(request, id);
    // A request that comes while no stream is open shows that this client does not always keep one.
    keepsStream &= listenStreams > 0 || !streams.isEmpty();
    presenceListener.run();
  }

  public void ended(OpenRequest request) {
    requests.remove(request);
    presenceListener.run();
    if (perRequest && requests.isEmpty()) {
      close();
    }
  }

  public void cancel(Json id, String reason) {
    if (!Message.isId(id)) {
      return;
    }
    List<OpenRequest> matching = new ArrayList<>();
    requests.forEach(
        (request, openId) -> {
          if ((openId.isString() && id.isString())
              ? openId.text().equals(id.text())
              : openId.equals(id)) {
            matching.add(request);
          }
        });
    matching.forEach(request -> request.cancel(reason));
  }

  /** Registers a question, and returns a new id under which to send it to the client. */
  public Json expectAnswer(CompletableFuture<Message> answer) {
    // The id is random, so that an answer meant for an earlier gateway process matches no question.
    String id = Integer.toString(ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE));
    return questions.putIfAbsent(id, answer) == null
        ? Json.of(Integer.parseInt(id))
        : expectAnswer(answer);
  }

  boolean awaitsAnswer(Json id) {
    return questions.containsKey(id.toString());
  }

  public void forgetQuestion(Json id) {
    questions.remove(id.toString());
  }

  public void answer(Message reply) {
    CompletableFuture<Message> question =
        questions.remove(reply.id().isString() ? reply.id().text() : reply.id().toString());
    if (question != null) {
      question.complete(reply);
    }
  }

  public void attach(NotificationStream stream) {
    streams.add(stream);
    lostStream = null;
    keepsStream = true;
    presenceListener.run();
    if (streams.size() > MAX_STREAMS) {
      streams.remove(0).close();
    }
    List<String> due = List.copyOf(missedChanges);
    missedChanges.clear();
    due.forEach(this::announce);
  }

  public void detach(NotificationStream stream) {
    streams.remove(stream);
    presenceListener.run();
  }

  /** Detaches a stream that can keep notifications until the client comes back. */
  public void detachResumable(NotificationStream stream) {
    lostStream = stream;
    detach(stream);
  }

  /** Notes that an open {@code subscriptions/listen} request has become a stream. */
  public void listenStreamOpened() {
    listenStreams++;
    keepsStream = true;
  }

  public void listenStreamClosed() {
    listenStreams--;
  }

  /** Returns whether the client kept a stream, and now has neither a stream nor a request open. */
  public boolean isDisconnected() {
    return keepsStream && isIdle();
  }

  /** Sets the one listener that runs whenever {@link #isDisconnected} may have changed. */
  public void setPresenceListener(Runnable listener) {
    presenceListener = listener;
  }

  /** Sends a message on the newest notification stream. Returns false if there is none. */
  public boolean push(Message message) {
    if (!streams.isEmpty()) {
      streams.get(streams.size() - 1).push(message);
    } else if (lostStream != null && !message.isRequest()) {
      lostStream.push(message);
    }
    return !streams.isEmpty();
  }

  /** Notifies the client that a list has changed, now or when a stream opens. */
  public void announce(String notification) {
    if (streams.isEmpty()) {
      missedChanges.add(notification);
    } else {
      push(Message.of(notification, Json.MISSING));
    }
  }

  public boolean isClosed() {
    return closed;
  }

  public boolean isPerRequest() {
    return perRequest;
  }

  public boolean isIdle() {
    return requests.isEmpty() && streams.isEmpty();
  }

  /** Cancels the session's requests, closes its streams, and undoes what it has set up. */
  public void close() {
    closed = true;
    List.copyOf(undoActions.keySet()).forEach(this::release);
    List.copyOf(requests.keySet())
        .forEach(request -> request.cancel("the client's session has ended"));
    closeStreams();
  }

  public void closeStreams() {
    List.copyOf(streams).forEach(NotificationStream::close);
    streams.clear();
    lostStream = null;
  }
}
