package io.mcpvisor.internal.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.wire.ByteBudget;
import io.mcpvisor.internal.wire.LineReader;
import io.mcpvisor.internal.wire.Pieces;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads server-sent events, and remembers across connections where to take the stream up again. */
final class EventStream {
  /** Hears each event that has data. */
  interface Listener {
    void event(String name, byte[] data) throws IOException;

    /** An event was too large to keep. These are the two ends of its data. */
    void dropped(String head, String tail, boolean tooLong);
  }

  private static final int LONGEST_FIELD_NAME = "data: ".length();
  private static final long LONGEST_RETRY_MILLIS = 300_000;

  private final int maxSize;
  private final ByteBudget budget;
  private String lastId = "";
  private long retryMillis = -1;

  EventStream(int maxSize, ByteBudget budget) {
    this.maxSize = maxSize;
    this.budget = budget;
  }

  /** Empty if the stream cannot be resumed. */
  String lastId() {
    return lastId;
  }

  /** How long the server asked us to wait before we reconnect. */
  long retryMillis(long otherwise) {
    return retryMillis < 0 ? otherwise : retryMillis;
  }

  /** Reads to the end. An event that the end cuts short is dropped, as the standard has it. */
  void read(InputStream in, Listener listener) throws IOException {
    Event event = new Event();
    try (LineReader lines =
        new LineReader(new LineFeeds(in), maxSize + LONGEST_FIELD_NAME, budget)) {
      for (LineReader.Line line; (line = lines.next()) != null; ) {
        if (line instanceof LineReader.Dropped dropped) {
          event.drop(
              dropped.head().replaceFirst("^data: ?", ""), dropped.tail(), dropped.tooLong());
        } else if (line instanceof LineReader.Whole whole && whole.bytes().length > 0) {
          event.take(whole.bytes());
        } else {
          event.dispatch(listener);
          event = new Event();
        }
      }
    } finally {
      event.data.clear();
    }
  }

  private final class Event {
    final Pieces data = new Pieces(budget);
    String name = "message";
    String id = lastId;
    LineReader.@Nullable Dropped dropped;

    void take(byte[] line) {
      int colon = 0;
      while (colon < line.length && line[colon] != ':') {
        colon++;
      }
      String field = new String(line, 0, Math.min(colon, 16), UTF_8).replace("\uFEFF", "");
      int start =
          Math.min(
              line.length, colon + (colon + 1 < line.length && line[colon + 1] == ' ' ? 2 : 1));
      if (field.equals("data")) {
        addData(line, start);
        return;
      }
      String value =
          new String(line, start, Math.min(line.length - start, LineReader.END_SIZE), UTF_8);
      if (field.equals("event")) {
        name = value.isEmpty() ? "message" : value;
      } else if (field.equals("id") && value.indexOf('\0') < 0) {
        id = value;
      } else if (field.equals("retry") && value.matches("\\d{1,15}")) {
        retryMillis = Math.min(Long.parseLong(value), LONGEST_RETRY_MILLIS);
      }
    }

    /** The line is charged already, so its data may be too: waiting here could never end. */
    void addData(byte[] line, int start) {
      if (dropped == null
          && (long) data.size() + line.length - start
              < (data.size() == 0 ? maxSize + 1L : maxSize)) {
        if (data.size() > 0) {
          data.add(new byte[] {'\n'});
        }
        data.add(Arrays.copyOfRange(line, start, line.length));
      } else {
        int tail = Math.max(start, line.length - LineReader.END_SIZE);
        drop("", new String(line, tail, line.length - tail, UTF_8), true);
      }
    }

    void drop(String head, String tail, boolean tooLong) {
      String start =
          dropped != null
              ? dropped.head()
              : new String(data.head(LineReader.END_SIZE), UTF_8) + head;
      dropped = new LineReader.Dropped(start, tail, tooLong);
      data.clear();
    }

    void dispatch(Listener listener) throws IOException {
      lastId = id;
      if (dropped != null) {
        listener.dropped(dropped.head(), dropped.tail(), dropped.tooLong());
      } else if (data.size() > 0) {
        listener.event(name, data.join());
      }
      data.clear();
    }
  }

  /** Lines may end in CR, LF or both. Here they all end in LF. */
  private static final class LineFeeds extends FilterInputStream {
    private boolean afterReturn;

    LineFeeds(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int kept = offset;
      while (kept == offset) {
        int count = in.read(bytes, offset, length);
        if (count < 0) {
          return -1;
        }
        for (int i = offset; i < offset + count; i++) {
          byte b = bytes[i];
          if (b != '\n' || !afterReturn) {
            bytes[kept++] = b == '\r' ? (byte) '\n' : b;
          }
          afterReturn = b == '\r';
        }
      }
      return kept - offset;
    }
  }
}
