package io.mcpvisor.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.LineReader;
import io.mcpvisor.internal.wire.Memory;
import io.mcpvisor.internal.wire.Message;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A client's messages on our stdin and stdout. */
final class ClientPipes {
  /** Past this, a client that does not keep up loses what it can do without. */
  private static final long MAX_BACKLOG = 4 << 20;

  private static final int COST_OF_A_LINE = 128;

  private final OutputStream out;
  private final Settings limits;
  private final Memory memory;

  // Guarded by this.
  private final Deque<Json> unwritten = new ArrayDeque<>();
  private long backlog;
  private boolean broken;

  ClientPipes(OutputStream out, Settings limits, Memory memory) {
    this.out = new BufferedOutputStream(out);
    this.limits = limits;
    this.memory = memory;
  }

  /** Blocks until the client closes its end. What is no JSON is answered here. */
  void read(InputStream in, Consumer<Json> receiver) {
    try (LineReader lines =
        new LineReader(in, limits.get(Setting.MAX_MESSAGE_SIZE), memory.requests())) {
      for (LineReader.Line line; (line = lines.next()) != null; awaitRoom()) {
        if (line instanceof LineReader.Dropped dropped) {
          String why = memory.requests().refusal(dropped.tooLong(), limits);
          send(
              Message.error(
                      idIn(dropped),
                      ErrorCode.INVALID_REQUEST,
                      "The message " + why + ". It was not sent.")
                  .json());
        } else {
          parse(((LineReader.Whole) line).bytes(), receiver);
        }
      }
    } catch (IOException e) {
      // A broken pipe is an end too.
    }
  }

  /** Blocks until the client closes its end, and we find out by writing. */
  void write() {
    try {
      while (true) {
        Json line = next();
        line.stream().transferTo(out);
        out.write('\n');
        out.flush();
        written();
      }
    } catch (IOException | InterruptedException e) {
      synchronized (this) {
        broken = true;
      }
    }
  }

  /** Never blocks. What waits is charged, which holds back the server. */
  synchronized void send(Json line) {
    memory.replies().take(cost(line));
    backlog += cost(line);
    unwritten.add(line);
    notifyAll();
  }

  synchronized void push(Message message) {
    if (message.isReply() || message.isRequest() || backlog <= MAX_BACKLOG) {
      send(message.json());
    }
  }

  /** Returns whether the client has taken all that was for it, or is gone. */
  synchronized boolean awaitWritten(Duration limit) throws InterruptedException {
    long end = System.nanoTime() + limit.toNanos();
    while (!broken && !unwritten.isEmpty() && System.nanoTime() < end) {
      wait(10);
    }
    return broken || unwritten.isEmpty();
  }

  /** Stops reading a client that reads nothing, since we answer some requests with no server. */
  private synchronized void awaitRoom() throws InterruptedIOException {
    try {
      while (!broken && backlog > MAX_BACKLOG && memory.replies().isFull()) {
        wait(100);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  private synchronized Json next() throws InterruptedException {
    while (unwritten.isEmpty()) {
      wait();
    }
    return unwritten.getFirst();
  }

  private synchronized void written() {
    long cost = cost(unwritten.remove());
    memory.replies().release(cost);
    backlog -= cost;
  }

  private void parse(byte[] line, Consumer<Json> receiver) {
    if (line.length < 64 && new String(line, UTF_8).replace('\uFEFF', ' ').isBlank()) {
      return;
    }
    try {
      receiver.accept(Json.parse(line, limits.get(Setting.MAX_NESTING)));
    } catch (JsonException e) {
      String why =
          "This line is not valid JSON: "
              + e.getMessage()
              + ". Send one JSON-RPC message on each line, in UTF-8.";
      send(Message.error(Json.NULL, ErrorCode.PARSE_ERROR, why).json());
    }
  }

  /** So that the client's request fails at once. Clients write the id first or last. */
  private static Json idIn(LineReader.Dropped line) {
    String id = "\"id\"\\s*:\\s*(\\d+|\"[\\w .:-]*\")";
    String envelope = "\"(?:jsonrpc|method)\"\\s*:\\s*\"[^\"]*\"";
    Matcher first =
        Pattern.compile("\\s*\\{(?:\\s*" + envelope + "\\s*,){0,2}\\s*" + id).matcher(line.head());
    Matcher last =
        Pattern.compile(id + "(?:\\s*,\\s*" + envelope + "){0,2}\\s*}\\s*$").matcher(line.tail());
    try {
      return first.lookingAt()
          ? Json.parse(first.group(1))
          : last.find() ? Json.parse(last.group(1)) : Json.NULL;
    } catch (JsonException e) {
      return Json.NULL;
    }
  }

  private static long cost(Json line) {
    return (long) line.size() + COST_OF_A_LINE;
  }
}
