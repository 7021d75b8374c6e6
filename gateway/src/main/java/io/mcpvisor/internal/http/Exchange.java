package io.mcpvisor.internal.http;

import io.mcpvisor.internal.buffer.MessageBuffer;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP request and its response, which is either a single body or an event stream.
 *
 * <p>A handler must end every exchange with {@link #respond} or {@link #end}, because only that
 * frees the request's memory. This also holds for an <i>aborted</i> exchange, whose client has
 * disconnected.
 */
public final class Exchange {
  private static final long KEEP_ALIVE_MILLIS = 15_000;

  /** A client with more unwritten bytes than this loses notifications. */
  private static final long MAX_BACKLOG = 4 << 20;

  final MessageBuffer buffer;

  /** Whether the whole request has arrived. If not, the connection cannot be reused. */
  boolean received;

  private final HttpRequest request;
  private final QueryStringDecoder target;
  private final HttpHeaders responseHeaders = new DefaultHttpHeaders();
  private final ResponseWriter writer;
  private final Clock clock;
  private Runnable onEnd;
  private final List<Runnable> onAbort = new ArrayList<>(0);
  private Clock.@Nullable Timer keepAlive;
  private boolean streaming;
  private boolean aborted;
  private boolean ended;
  private boolean bodyIsKept;

  Exchange(
      HttpRequest request,
      MessageBuffer buffer,
      ResponseWriter writer,
      Clock clock,
      Runnable onEnd) {
    this.request = request;
    this.target = new QueryStringDecoder(request.uri());
    this.buffer = buffer;
    this.writer = writer;
    this.clock = clock;
    this.onEnd = onEnd;
  }

  public String method() {
    return request.method().name();
  }

  /** Returns the decoded path without a trailing slash, or the raw path if an escape is invalid. */
  public String path() {
    String path;
    try {
      path = target.path();
    } catch (IllegalArgumentException e) {
      path = target.rawPath();
    }
    return path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }

  public @Nullable String query(String name) {
    try {
      List<String> values = target.rawQuery().isEmpty() ? null : target.parameters().get(name);
      return values == null ? null : values.get(0);
    } catch (IllegalArgumentException e) {
      return null;
    }
  }

  public @Nullable String header(String name) {
    return request.headers().get(name);
  }

  /** Returns whether the Accept header names this type. A wildcard does not count. */
  public boolean accepts(String type) {
    for (String accept : request.headers().getAll(HttpHeaderNames.ACCEPT)) {
      if (accept.toLowerCase(Locale.ROOT).contains(type)) {
        return true;
      }
    }
    return false;
  }

  public boolean hasBody() {
    return HttpUtil.isTransferEncodingChunked(request)
        || HttpUtil.getContentLength(request, 0L) > 0;
  }

  /** Returns the request's body. Call this only once. */
  public byte[] takeBody() {
    return buffer.join();
  }

  /** Keeps the body charged to the budget after the exchange ends, until the result is run. */
  public Runnable keepBodyCharged() {
    bodyIsKept = true;
    return buffer::clear;
  }

  /**
   * Runs the action when the bytes sent so far have left memory. Until then the request is in
   * memory too, because a reply's id refers to the request's bytes.
   */
  public void whenReleased(Runnable action) {
    writer.whenReleased(action);
  }

  public void setHeader(String name, String value) {
    responseHeaders.set(name, value);
  }

  /** Adds an action to run if the client disconnects before the exchange ends. */
  public void onAbort(Runnable action) {
    onAbort.add(action);
  }

  public void onEnd(Runnable action) {
    Runnable earlier = onEnd;
    onEnd =
        () -> {
          action.run();
          earlier.run();
        };
  }

  /** Closes the connection, which aborts the exchange. */
  public void disconnect() {
    writer.close();
  }

  /**
   * Runs the rest of a handler that has waited for something. If the client disconnected during the
   * wait, the actions that {@code rest} gives to {@link #onAbort} run right after it.
   */
  public void resume(Runnable rest) {
    rest.run();
    if (aborted && !ended) {
      abort();
    }
  }

  public boolean isAborted() {
    return aborted;
  }

  public boolean isStreaming() {
    return streaming;
  }

  public boolean isBacklogged() {
    return writer.unwritten() > MAX_BACKLOG;
  }

  /** Sends a response and ends the exchange. Pass {@link Json#MISSING} for an empty body. */
  public void respond(int status, Json body) {
    if (isWritable() && !streaming) {
      if (!body.isMissing()) {
        responseHeaders.set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON);
      }
      writer.writeWhole(status, headers(), body);
    }
    end();
  }

  /** Ends the exchange with a body that is not JSON. */
  public void respond(int status, String type, byte[] body) {
    if (isWritable() && !streaming) {
      responseHeaders.set(HttpHeaderNames.CONTENT_TYPE, type);
      writer.writeWhole(status, headers(), Unpooled.wrappedBuffer(body));
    }
    end();
  }

  /** Ends the exchange with an error in JSON-RPC's form, so that MCP clients show its text. */
  public void refuse(int status, String why) {
    int code = status >= 500 ? ErrorCode.INTERNAL_ERROR : ErrorCode.INVALID_REQUEST;
    respond(status, Message.error(Json.NULL, code, why).json());
  }

  /** Returns whether the request has one of these methods. If not, responds with 405. */
  public boolean allow(String... methods) {
    boolean allowed = Arrays.asList(methods).contains(method());
    if (!allowed) {
      setHeader("allow", String.join(", ", methods));
      refuse(405, "This route takes " + String.join(" or ", methods) + ".");
    }
    return allowed;
  }

  /** Starts the response as an event stream. Does nothing if the stream is already open. */
  public void openStream() {
    if (isWritable() && !streaming) {
      streaming = true;
      responseHeaders
          .set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.TEXT_EVENT_STREAM)
          .set(HttpHeaderNames.CACHE_CONTROL, "no-cache, no-transform")
          .set("x-accel-buffering", "no");
      if (!isHttp10()) {
        responseHeaders.set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
      }
      writer.writeHead(headers());
      keepAlive = clock.schedule(KEEP_ALIVE_MILLIS, this::sendKeepAlive);
    }
  }

  public void sendEvent(Json message) {
    send("event: message\ndata: ", message);
  }

  /**
   * Sends a message under an id, from which the client may resume. The id is not escaped, so it
   * must be our own text.
   */
  public void sendEventWithId(String id, Json message) {
    send("event: message\nid: " + id + "\ndata: ", message);
  }

  /** Sends an event with no data, which gives the client an id and the time until it reconnects. */
  public void sendPrimingEvent(String id, long retryMillis) {
    send("id: " + id + "\nretry: " + retryMillis + "\ndata: ", Json.MISSING);
  }

  /** Sends a named event. The data is not escaped, so it must be one line of our own text. */
  public void sendEvent(String name, String data) {
    send("event: " + name + "\ndata: " + data, Json.MISSING);
  }

  public void end() {
    if (ended) {
      return;
    }
    if (streaming && !aborted) {
      writer.writeEnd();
    }
    ended = true;
    stopKeepAlive();
    if (!bodyIsKept) {
      whenReleased(buffer::clear);
    }
    if (!isPersistent()) {
      writer.closeWhenWritten();
    }
    onEnd.run();
  }

  void abort() {
    aborted = true;
    stopKeepAlive();
    List.copyOf(onAbort).forEach(Runnable::run);
  }

  void sendComment() {
    if (isWritable()) {
      writer.writePart(": keep-alive", Json.MISSING, "\n\n");
    }
  }

  private void send(String start, Json data) {
    openStream();
    if (isWritable()) {
      writer.writePart(start, data, "\n\n");
    }
  }

  private void sendKeepAlive() {
    sendComment();
    keepAlive = clock.schedule(KEEP_ALIVE_MILLIS, this::sendKeepAlive);
  }

  private void stopKeepAlive() {
    if (keepAlive != null) {
      keepAlive.cancel();
    }
  }

  private HttpHeaders headers() {
    return isPersistent() && received
        ? responseHeaders
        : responseHeaders.set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
  }

  private boolean isPersistent() {
    return !isHttp10() && HttpUtil.isKeepAlive(request);
  }

  private boolean isHttp10() {
    return request.protocolVersion().equals(HttpVersion.HTTP_1_0);
  }

  private boolean isWritable() {
    return !ended && !aborted;
  }
}
