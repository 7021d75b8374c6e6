package io.mcpvisor.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.ByteBudget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;

/**
 * Writes one connection's responses, charges what the client has not taken, and drops it if stuck.
 */
final class ResponseWriter {
  private static final long STALL_MILLIS = 30_000;
  private static final int COST_OF_A_WRITE = 256;

  private final Channel channel;
  private final Clock clock;
  private final ByteBudget budget;
  private long unwritten;
  private long progress;
  private boolean watching;

  ResponseWriter(Channel channel, Clock clock, ByteBudget budget) {
    this.channel = channel;
    this.clock = clock;
    this.budget = budget;
  }

  long unwritten() {
    return unwritten;
  }

  /** Whether it holds some of the memory for replies while that is short. */
  boolean isCrowdingOthers() {
    return unwritten > 0 && budget.isFull();
  }

  void progressed() {
    progress++;
  }

  void writeContinue() {
    flush(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE), 0);
  }

  void writeWhole(int status, HttpHeaders headers, Json body) {
    int size = body.size();
    if (size <= ChunkedJson.CHUNK) {
      ByteBuf content = channel.alloc().ioBuffer(size);
      body.writeTo(content::writeBytes);
      writeWhole(status, headers, content);
    } else {
      headers.setInt(HttpHeaderNames.CONTENT_LENGTH, size);
      channel.write(
          new DefaultHttpResponse(
              HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), headers));
      channel.write(new ChunkedJson(body));
      flush(LastHttpContent.EMPTY_LAST_CONTENT, size);
    }
  }

  void writeWhole(int status, HttpHeaders headers, ByteBuf body) {
    int size = body.readableBytes();
    headers.setInt(HttpHeaderNames.CONTENT_LENGTH, size);
    flush(
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1,
            HttpResponseStatus.valueOf(status),
            body,
            headers,
            EmptyHttpHeaders.INSTANCE),
        size);
  }

  void writeHead(HttpHeaders headers) {
    flush(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, headers), 0);
  }

  /** A part of a streamed body: some JSON, with text on either side. */
  void writePart(String before, Json json, String after) {
    int size = json.size();
    ByteBuf text = channel.alloc().ioBuffer();
    text.writeCharSequence(before, UTF_8);
    if (size <= ChunkedJson.CHUNK) {
      json.writeTo(text::writeBytes);
    } else {
      channel.write(text);
      channel.write(new ChunkedJson(json));
      text = channel.alloc().ioBuffer();
    }
    text.writeCharSequence(after, UTF_8);
    flush(text, size);
  }

  void writeEnd() {
    flush(LastHttpContent.EMPTY_LAST_CONTENT, 0);
  }

  /**
   * Runs when the socket has taken all so far, which as a rule is now; never if it is closed first.
   */
  void whenWritten(Runnable action) {
    if (unwritten == 0) {
      action.run();
    } else {
      channel
          .writeAndFlush(Unpooled.EMPTY_BUFFER)
          .addListener(
              done -> {
                if (done.isSuccess()) {
                  action.run();
                }
              });
    }
  }

  void close() {
    channel.close();
  }

  void closeWhenWritten() {
    channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
  }

  private void flush(Object last, int size) {
    ChannelFuture written = channel.writeAndFlush(last);
    if (written.isDone()) {
      return;
    }
    long cost = (long) size + COST_OF_A_WRITE;
    budget.take(cost);
    unwritten += cost;
    written.addListener(
        done -> {
          budget.release(cost);
          unwritten -= cost;
          progressed();
        });
    if (!watching) {
      watch();
    }
  }

  private void watch() {
    watching = true;
    long before = progress;
    clock.schedule(
        STALL_MILLIS,
        () -> {
          watching = false;
          if (unwritten > 0 && progress == before) {
            channel.close();
          } else if (unwritten > 0) {
            watch();
          }
        });
  }
}
