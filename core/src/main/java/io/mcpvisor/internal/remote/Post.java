package io.mcpvisor.internal.remote;

import io.mcpvisor.internal.catalog.HeaderParams;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.link.Cause;
import io.mcpvisor.internal.link.Link;
import io.mcpvisor.internal.link.Loss;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.LineReader;
import io.mcpvisor.internal.wire.McpHeaders;
import io.mcpvisor.internal.wire.Message;
import io.mcpvisor.internal.wire.RequestMeta;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One message on its way to a remote server, and all that comes back for it. */
final class Post extends Errand implements Link.Delivery {
  private enum Progress {
    WAITING,
    OUT,
    NEVER_ARRIVED
  }

  /** Attempts in a row to resume a stream that bring nothing new. */
  private static final int MAX_IDLE_RESUMPTIONS = 3;

  private static final int MAX_RESENDS = 3;
  private static final long RESUME_PAUSE_MILLIS = 500;

  /** A stream should end after its reply, which frees the connection for the next request. */
  private static final long STREAM_END_MILLIS = 1000;

  private final Message message;
  private final long id;
  private final CompletableFuture<?> turn;
  private final AtomicReference<Progress> progress = new AtomicReference<>(Progress.WAITING);
  private int resends;
  private volatile boolean replied;
  private Clock.@Nullable Timer streamEnd;

  /** It goes out when {@code turn} is complete. */
  Post(RemoteLink link, Message message, CompletableFuture<?> turn) {
    super(link);
    this.message = message;
    this.id = message.isRequest() ? message.id().asLong(Link.UNRELATED) : Link.UNRELATED;
    this.turn = turn;
  }

  @Override
  public boolean recall() {
    if (progress.compareAndSet(Progress.WAITING, Progress.NEVER_ARRIVED)) {
      abort();
    }
    return progress.get() == Progress.NEVER_ARRIVED;
  }

  /** On 2026-07-28 this is also how the server learns of a cancellation. */
  @Override
  public void release() {
    if (!replied) {
      abort();
    }
  }

  /** Whether a caller would gain by its being left to finish. */
  boolean isAwaited() {
    return message.isRequest()
        && progress.get() == Progress.OUT
        && !replied
        && !message.is("subscriptions/listen");
  }

  @Override
  void perform() throws IOException, InterruptedException {
    try {
      turn.get();
      link.awaitWelcome();
      if (link.isOpen() && progress.compareAndSet(Progress.WAITING, Progress.OUT)) {
        exchange();
      }
    } catch (ExecutionException e) {
      throw new AssertionError("a turn never fails", e);
    } catch (Unreachable e) {
      progress.set(Progress.NEVER_ARRIVED);
      throw e;
    } catch (IOException e) {
      lose(Loss.Kind.INTERRUPTED, "the connection was cut before it answered");
    } finally {
      if (streamEnd != null) {
        streamEnd.cancel();
      }
      link.posted(message);
    }
  }

  private void exchange() throws IOException, InterruptedException {
    URI endpoint = link.legacyEndpoint();
    Response response =
        request(
            "POST", endpoint != null ? endpoint : link.requests.url(), headers(), message.json());
    if (!response.isSuccess()) {
      refused(response, endpoint != null);
    } else if (message.isRequest() && endpoint == null && response.status() != 202) {
      if (message.is("initialize")) {
        link.requests.adoptSession(response);
      }
      readReply(response);
    } else {
      response
          .body()
          .skip(LineReader.END_SIZE); // To its end, as a rule, so the connection is kept.
    }
  }

  private void refused(Response response, boolean viaLegacyEndpoint)
      throws IOException, InterruptedException {
    Refusal refusal = Refusal.read(response);
    Message error = refusal.errorFor(Json.of(id));
    link.obeyRetryAfter(response);
    // Without these two it is of no use at all. For any other request, only that one fails.
    if (refusal.status() == 401
        || (response.refusesToken() && (message.is("initialize") || message.is("tools/list")))) {
      progress.set(Progress.NEVER_ARRIVED);
      link.dieUnauthorized(refusal);
    } else if (response.refusesToken()) {
      lose(Loss.Kind.REFUSED, link.describeLackOfScope(response.challenge()));
    } else if ((viaLegacyEndpoint || link.requests.hasSession()) && refusal.meansUnknownSession()) {
      progress.set(Progress.NEVER_ARRIVED);
      link.dieOfLostSession();
    } else if (refusal.status() == 503 && error != null && error.saysShuttingDown()) {
      progress.set(Progress.NEVER_ARRIVED);
      link.die("it is shutting down");
    } else if (message.is("initialize")
        && refusal.meansOtherTransport()
        && link.tryLegacyTransport()) {
      exchange();
    } else if (link.hasSettledOn(isStateless()) && refusal.meansOtherRevision(isStateless())) {
      progress.set(Progress.NEVER_ARRIVED);
      link.die("it no longer speaks the revision that it did, so it has probably been redeployed");
    } else if (refusal.status() == 429 && !message.isRequest() && ++resends <= MAX_RESENDS) {
      // Nobody else would send it again, and a call may be waiting for it.
      link.awaitWelcome();
      exchange();
    } else if (refusal.status() == 429) {
      lose(Loss.Kind.UNDELIVERED, refusal.describe());
    } else if (refusal.status() / 100 != 4) {
      lose(Loss.Kind.INTERRUPTED, refusal.describe());
    } else if (error != null && message.isRequest()) {
      replied = true;
      link.events.received(link.masked(error), id);
    } else {
      lose(Loss.Kind.REFUSED, refusal.describe());
    }
  }

  private void readReply(Response response) throws IOException, InterruptedException {
    Inbound inbound = new Inbound(link, id, this::replying);
    int first = response.peek();
    if (first == '{' || first == '[') {
      inbound.readJson(response.body());
    } else if (first == '<') {
      lose(
          Loss.Kind.UNUSABLE_REPLY,
          "it answered with a web page. Check that \"url\" is the MCP endpoint");
      return;
    } else {
      follow(response, inbound);
    }
    if (!inbound.isSettled()) {
      lose(Loss.Kind.INTERRUPTED, "its response ended before the reply");
    }
  }

  /** Reads the reply's stream, and takes it up again where the server's revision allows that. */
  private void follow(Response response, Inbound inbound) throws InterruptedException {
    EventStream stream = link.newEventStream();
    for (int idle = 0; idle <= MAX_IDLE_RESUMPTIONS; ) {
      String before = stream.lastId();
      try {
        if (response.isSuccess()) {
          stream.read(response.body(), inbound);
        }
      } catch (IOException e) {
        // A cut and an orderly end are the same here.
      }
      boolean resumable =
          !stream.lastId().isEmpty() && !isStateless() && !response.isFinalRefusal();
      if (inbound.isSettled() || isAborted() || !resumable) {
        return;
      }
      idle = stream.lastId().equals(before) ? idle + 1 : 0;
      Thread.sleep(stream.retryMillis(idle * RESUME_PAUSE_MILLIS));
      try {
        response = get(stream);
        link.obeyRetryAfter(response);
      } catch (IOException e) {
        return; // Not as Unreachable: the request itself did arrive.
      }
    }
  }

  private void replying(Message reply) {
    replied = true;
    streamEnd = link.launcher.clock.schedule(STREAM_END_MILLIS, this::abort);
    if (!reply.isError() && (message.is("initialize") || message.is("server/discover"))) {
      link.greeted(reply.result().get("protocolVersion").text());
    }
  }

  private void lose(Loss.Kind kind, String why) {
    if (isAborted()) {
      return;
    } else if (message.isRequest()) {
      replied = true;
      link.events.lost(id, new Loss(kind, Cause.of(why)));
    } else if (message.is("notifications/initialized") && kind != Loss.Kind.REFUSED) {
      link.die("its handshake did not finish: " + why);
    } else {
      link.events.warned(link.explain("a message to it was lost: " + why).summary());
    }
  }

  private boolean isStateless() {
    return message.meta().has(RequestMeta.REVISION);
  }

  private Map<String, String> headers() {
    Map<String, String> headers = link.headers("application/json, text/event-stream");
    headers.put("Content-Type", "application/json");
    if (isStateless()) {
      BiConsumer<String, Json> mirror =
          (name, value) -> headers.compute(name, (unused, old) -> McpHeaders.encode(value));
      mirror.accept(McpHeaders.REVISION, message.meta().get(RequestMeta.REVISION));
      mirror.accept(McpHeaders.METHOD, Json.of(message.method()));
      mirror.accept(McpHeaders.NAME, McpHeaders.nameOf(message));
      if (message.is("tools/call")) {
        HeaderParams params =
            new HeaderParams(link.events.tool(message.params().get("name").text()));
        params
            .headers()
            .forEach(
                name ->
                    mirror.accept(name, params.argument(name, message.params().get("arguments"))));
      }
    }
    return headers;
  }
}
