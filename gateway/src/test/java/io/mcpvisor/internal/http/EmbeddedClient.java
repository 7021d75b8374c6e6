package io.mcpvisor.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Deque;

/** The client's end of a connection to an {@link EmbeddedServer}. It sends and reads raw text. */
public final class EmbeddedClient {
  private record Write(ByteBuf bytes, ChannelPromise promise) {}

  private final Deque<Write> unread = new ArrayDeque<>();
  private final StringBuilder received = new StringBuilder();
  private final EmbeddedChannel channel;
  private boolean reading = true;
  private long writesUntilReset = Long.MAX_VALUE;

  EmbeddedClient(ChannelHandler pipeline) {
    channel = new EmbeddedChannel(new FakeSocket(), pipeline);
  }

  /** Returns the head of a request, given its method and target as in "GET /mcp". */
  public static String head(String methodAndTarget, String... headers) {
    StringBuilder head = new StringBuilder(methodAndTarget + " HTTP/1.1\r\n");
    for (String header : headers) {
      head.append(header).append("\r\n");
    }
    return head + "\r\n";
  }

  static String post(String body) {
    return head("POST /mcp", "content-length: " + body.length()) + body;
  }

  public EmbeddedClient send(String text) {
    channel.writeInbound(Unpooled.copiedBuffer(text, UTF_8));
    return this;
  }

  /** Returns the text that has arrived since the last call. */
  public String read() {
    channel.runPendingTasks();
    String text = received.toString();
    received.setLength(0);
    return text;
  }

  /** Leaves the server's writes pending from now on, as a full socket buffer does. */
  void stopReading() {
    reading = false;
  }

  void readOneWrite() {
    Write write = unread.remove();
    received.append(write.bytes.toString(UTF_8));
    write.bytes.release();
    write.promise.trySuccess();
  }

  void resumeReading() {
    reading = true;
    readAll();
    channel.runPendingTasks();
  }

  boolean isOpen() {
    channel.runPendingTasks();
    return channel.isOpen();
  }

  /** Returns whether the server has stopped reading from this connection. */
  boolean isHeldBack() {
    channel.runPendingTasks();
    return !channel.config().isAutoRead();
  }

  void shutSendingSide() {
    channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
  }

  /** Closes the socket. As with TCP, the server sees input end, and its second write fails. */
  void closeSocket() {
    resetAfterNextWrite();
    shutSendingSide();
  }

  void resetAfterNextWrite() {
    writesUntilReset = 1;
  }

  public void disconnect() {
    channel.finishAndReleaseAll();
  }

  private void readAll() {
    while (!unread.isEmpty()) {
      readOneWrite();
    }
  }

  private final class FakeSocket extends ChannelDuplexHandler {
    @Override
    public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
      if (writesUntilReset-- > 0) {
        unread.add(new Write((ByteBuf) bytes, promise));
      } else {
        ((ByteBuf) bytes).release();
        promise.setFailure(new IOException("Broken pipe"));
      }
    }

    @Override
    public void flush(ChannelHandlerContext context) {
      if (reading) {
        readAll();
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      while (!unread.isEmpty()) {
        Write write = unread.remove();
        write.bytes.release();
        write.promise.tryFailure(new ClosedChannelException());
      }
      context.fireChannelInactive();
    }
  }
}
