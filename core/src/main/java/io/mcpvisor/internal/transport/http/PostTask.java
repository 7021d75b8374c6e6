package io.mcpvisor.internal.transport.http;

import io.mcpvisor.internal.buffer.LineReader;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.HeaderParams;
import io.mcpvisor.internal.protocol.McpHeaders;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.RequestFailure;
import io.mcpvisor.internal.transport.Transport;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Posts one message to a remote server, and reads everything that comes back for it. */
final class PostTask extends HttpTask implements Transport.Delivery {
  private enum SendState {
    WAITING,
    OUT,
    NEVER_ARRIVED
  }

  /** The most attempts in a row to resume a stream that may bring no new event. */
  private static final int MAX_IDLE_RESUMPTIONS = 3;

  private static final int MAX_RESENDS = 3;
  private static final long RESUME_PAUSE_MILLIS = 500;

  /**
   * How long to wait for a stream to end after its reply. A stream that ends by itself leaves the
   * connection reusable.
   */
  private static final long STREAM_END_MILLIS = 1000;

  private final Message message;
  private final long id;
  private final CompletableFuture<?> sendGate;
  private final AtomicReference<SendState> sendState = new AtomicReference<>(SendState.WAITING);
  private int resends;
  private volatile boolean replied;
  private boolean replyComesElsewhere;
  private Clock.@Nullable Timer streamEnd;

  /** Creates a task that sends the message when {@code sendGate} completes. */
  PostTask(HttpTransport transport, Message message, CompletableFuture<?> sendGate) {
    super(transport);
    this.message = message;
    this.id = message.isRequest() ? message.id().asLong(Transport.UNRELATED) : Transport.UNRELATED;
    this.sendGate = sendGate;
  }

  @Override
  public boolean recall() {
    if (sendState.compareAndSet(SendState.WAITING, SendState.NEVER_ARRIVED)) {
      abort();
    }
    return sendState.get() == SendState.NEVER_ARRIVED;
  }

  /** Closes the request's stream. On 2026-07-28, that also tells the server to cancel. */
  @Override
  public void release() {
    if (!replied) {
      abort();
    }
    stopWatching();
  }

  /** Fails the message as not sent, in place of running the task. */
  void refuse(String why) {
    sendState.set(SendState.NEVER_ARRIVED);
    lose(RequestFailure.FailureKind.UNDELIVERED, why);
  }

  /** Returns whether a caller still waits for this request's reply. */
  boolean isAwaited() {
    return message.isRequest()
        && sendState.get() == SendState.OUT
        && !replied
        && !message.is("subscriptions/listen");
  }

  @Override
  void perform() throws IOException, InterruptedException {
    try {
      sendGate.get();
      transport.awaitRetryAfter();
      if (transport.isOpen() && sendState.compareAndSet(SendState.WAITING, SendState.OUT)) {
        transport.drops.sending(message);
        exchange();
      }
    } catch (ExecutionException e) {
      throw new AssertionError("the gate never completes exceptionally", e);
    } catch (NotSentException e) {
      sendState.set(SendState.NEVER_ARRIVED);
      boolean failsAlone =
          e instanceof NotSentException.HeadersException
              && message.isRequest()
              && !message.is("initialize")
              && !message.is("server/discover");
      if (!failsAlone) {
        throw e;
      }
      refuse(Text.reason(e));
    } catch (IOException e) {
      loseToCut("the connection was cut before it answered");
    } finally {
      if (streamEnd != null) {
        streamEnd.cancel();
      }
      if (!replyComesElsewhere || isAborted()) {
        stopWatching();
      }
      transport.posted(message);
    }
  }

  @Override
  public void connected(OutboundExchange exchange) {
    transport.drops.writing(message);
  }

  private void exchange() throws IOException, InterruptedException {
    URI endpoint = transport.legacyEndpoint();
    Response response =
        request(
            "POST",
            endpoint != null ? endpoint : transport.sender.url(),
            headers(),
            message.json());
    if (!response.isSuccess()) {
      refused(response, endpoint != null);
    } else if (message.isRequest() && endpoint == null && !repliesOnGetStream(response)) {
      if (message.is("initialize")) {
        transport.sender.adoptSession(response);
      }
      readReply(response);
    } else {
      replyComesElsewhere = message.isRequest();
      drain(response);
    }
  }

  /**
   * Returns whether the server has only accepted a request, and may reply on the GET stream. The
   * specification does not allow that, but clients built on the SDKs put up with it.
   */
  private boolean repliesOnGetStream(Response response) {
    return response.status() == 202 && transport.listening;
  }

  /** Reads a body to its end, which keeps the connection reusable. */
  private static void drain(Response response) {
    response.readBriefly(LineReader.END_SIZE);
  }

  private void stopWatching() {
    if (message.isRequest()) {
      transport.drops.ended(message.id());
    }
  }

  private void refused(Response response, boolean viaLegacyEndpoint)
      throws IOException, InterruptedException {
    HttpErrorResponse refusal = HttpErrorResponse.read(response);
    Message error = refusal.errorFor(Json.of(id));
    transport.obeyRetryAfter(response);
    // A server is useless without initialize and tools/list. If any other request lacks a scope,
    // only that request fails.
    if (refusal.status() == 401
        || (response.refusesToken() && (message.is("initialize") || message.is("tools/list")))) {
      sendState.set(SendState.NEVER_ARRIVED);
      transport.dieUnauthorized(refusal);
    } else if (response.refusesToken()) {
      lose(RequestFailure.FailureKind.REFUSED, transport.describeLackOfScope(response.challenge()));
    } else if ((viaLegacyEndpoint || transport.sender.hasSession())
        && refusal.meansUnknownSession()) {
      sendState.set(SendState.NEVER_ARRIVED);
      transport.dieOfLostSession();
    } else if (refusal.status() == 503 && error != null && error.saysShuttingDown()) {
      sendState.set(SendState.NEVER_ARRIVED);
      transport.die("it is shutting down");
    } else if (message.is("initialize")
        && refusal.meansOtherTransport()
        && transport.tryLegacyTransport()) {
      exchange();
    } else if (transport.hasSettledOn(isStateless()) && refusal.meansOtherRevision(isStateless())) {
      sendState.set(SendState.NEVER_ARRIVED);
      transport.die(
          "it no longer speaks the revision that it did, so it has probably been redeployed");
    } else if (refusal.status() == 429 && !message.isRequest() && ++resends <= MAX_RESENDS) {
      // The supervisor resends only requests, and a call may be waiting for this message.
      transport.awaitRetryAfter();
      exchange();
    } else if (refusal.status() == 429) {
      lose(RequestFailure.FailureKind.UNDELIVERED, refusal.describe());
    } else if (refusal.status() / 100 != 4) {
      lose(RequestFailure.FailureKind.INTERRUPTED, refusal.describe());
    } else if (error != null && message.isRequest()) {
      replied = true;
      transport.events.received(transport.masked(error), id);
    } else {
      lose(RequestFailure.FailureKind.REFUSED, refusal.describe());
    }
  }

  private void readReply(Response response) throws IOException, InterruptedException {
    ResponseDecoder decoder = new ResponseDecoder(transport, id, this::replying, this::settling);
    int first = response.peek();
    if (first == '{' || first == '[') {
      readJson(response, decoder);
    } else if (first == '<') {
      lose(
          RequestFailure.FailureKind.UNUSABLE_REPLY,
          "it answered with a web page. Check that \"url\" is the MCP endpoint");
      return;
    } else {
      follow(response, decoder);
    }
    if (!decoder.isSettled()) {
      loseToCut("its response ended before the reply");
    }
  }

  /** Reads JSON values until the reply. Some servers send notifications before it, one a line. */
  private void readJson(Response response, ResponseDecoder decoder) throws IOException {
    int next;
    do {
      decoder.readJson(response.body());
      if (decoder.isSettled()) {
        drain(response);
        return;
      }
      next = response.peek();
    } while (next == '{' || next == '[');
  }

  /** Reads the reply's event stream, and resumes it if the server's revision allows that. */
  private void follow(Response response, ResponseDecoder decoder) throws InterruptedException {
    SseParser stream = transport.newEventStream();
    for (int idle = 0; idle <= MAX_IDLE_RESUMPTIONS; ) {
      String before = stream.lastId();
      try {
        if (response.isSuccess()) {
          stream.read(response.body(), decoder);
        }
      } catch (IOException e) {
        // A stream that was cut is handled like one that was closed.
      }
      boolean resumable =
          !stream.lastId().isEmpty() && !isStateless() && !response.isFinalRefusal();
      if (decoder.isSettled() || isAborted() || !resumable) {
        return;
      }
      idle = stream.lastId().equals(before) ? idle + 1 : 0;
      Thread.sleep(stream.retryMillis(idle * RESUME_PAUSE_MILLIS));
      try {
        response = get(stream);
        transport.obeyRetryAfter(response);
      } catch (IOException e) {
        return; // Not rethrown as NotSentException, because the request did arrive.
      }
    }
  }

  private void settling() {
    replied = true;
    streamEnd = transport.launcher.clock.schedule(STREAM_END_MILLIS, this::abort);
  }

  private void replying(Message reply) {
    settling();
    if (!reply.isError() && (message.is("initialize") || message.is("server/discover"))) {
      transport.handshakeCompleted(reply.result().get("protocolVersion").text());
    }
  }

  private void loseToCut(String why) {
    lose(RequestFailure.FailureKind.INTERRUPTED, transport.drops.explain(message.id(), why));
  }

  private void lose(RequestFailure.FailureKind kind, String why) {
    if (isAborted()) {
      return;
    } else if (message.isRequest()) {
      replied = true;
      transport.events.lost(id, new RequestFailure(kind, FailureCause.of(why)));
    } else if (message.is("notifications/initialized")
        && kind != RequestFailure.FailureKind.REFUSED) {
      transport.die("its handshake did not finish: " + why);
    } else {
      transport.events.warned(transport.explain("a message to it was lost: " + why).summary());
    }
  }

  private boolean isStateless() {
    return message.meta().has(RequestMeta.REVISION);
  }

  private Map<String, String> headers() {
    Map<String, String> headers = transport.headers("application/json, text/event-stream");
    headers.put("Content-Type", "application/json");
    if (isStateless()) {
      BiConsumer<String, Json> mirror =
          (name, value) -> headers.compute(name, (unused, old) -> McpHeaders.encode(value));
      mirror.accept(McpHeaders.REVISION, message.meta().get(RequestMeta.REVISION));
      mirror.accept(McpHeaders.METHOD, Json.of(message.method()));
      mirror.accept(McpHeaders.NAME, McpHeaders.nameOf(message));
      if (message.is("tools/call")) {
        HeaderParams params =
            new HeaderParams(transport.events.tool(message.params().get("name").text()));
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
