package io.mcpvisor.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.PrivateFiles;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.LogFiles;
import io.mcpvisor.internal.storage.StoredFile;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Keeps the calls that the record does not have yet, so that they outlive a kill of the gateway.
 * The file is mapped into memory, so a call is in it before it is sent, and the event loop makes no
 * system call for that. Not thread-safe.
 *
 * <p>The file consists of <i>slots</i> of 512 bytes. The first has three ints: the format, the
 * number of slots in use, and the number of open calls that have no slot. Each other has a length
 * as a short, and the start of a line of the record.
 */
public final class OpenCallFile {
  static final int NO_SLOT = 0;

  private static final int SLOT_BYTES = 512;
  private static final int SLOTS = 4096;
  private static final int USED = 4;
  private static final int WITHOUT_SLOT = 8;

  /** The room that a head must leave for a short tail. */
  private static final int TAIL_BYTES = 96;

  private final ByteBuffer file;

  private OpenCallFile(ByteBuffer file) {
    this.file = file;
    clear();
  }

  /** Opens the file, and forgets what it has. Blocks. */
  static OpenCallFile open(Path path) throws IOException {
    try (FileChannel channel =
        PrivateFiles.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ)) {
      // A write to a mapped hole would crash on a full disk, so every block is written first.
      byte[] zeros = new byte[64 * SLOT_BYTES];
      for (long size = channel.size(); size < (long) SLOTS * SLOT_BYTES; ) {
        size += channel.write(ByteBuffer.wrap(zeros), size);
      }
      return new OpenCallFile(
          channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) SLOTS * SLOT_BYTES));
    }
  }

  /** Returns a stand-in with no slots, for when the file cannot be used. */
  static OpenCallFile none() {
    return new OpenCallFile(ByteBuffer.allocate(SLOT_BYTES));
  }

  /**
   * Returns the lines that a killed gateway has not written to the record, oldest first. Blocks.
   */
  public static List<String> leftBehind(Home home) throws IOException {
    if (!Files.isRegularFile(home.openCalls())) {
      return List.of();
    }
    Map<String, Json> byId = new HashMap<>();
    int lost;
    try (DataInputStream in = new DataInputStream(Files.newInputStream(home.openCalls()))) {
      ByteBuffer slot = ByteBuffer.allocate(SLOT_BYTES);
      in.readFully(slot.array());
      if (slot.getInt(0) != StoredFile.FORMAT) {
        return List.of();
      }
      lost = slot.getInt(WITHOUT_SLOT);
      for (int left = Math.min(slot.getInt(USED), SLOTS - 1); left > 0; left--) {
        in.readFully(slot.array());
        Json call =
            CallQuery.parse(
                new String(
                        slot.array(),
                        2,
                        Math.max(0, Math.min(slot.getShort(0), SLOT_BYTES - 2)),
                        UTF_8)
                    + CallLines.END);
        lost += call.isMissing() ? 1 : 0;
        byId.put(call.get("id").text(), call);
      }
    } catch (EOFException e) {
      return List.of(); // It was killed while it created the file.
    }
    byId.remove("");
    int[] toRead = {2 * SLOTS};
    LogFiles.readBackwards(
        home.audit(),
        line -> {
          byId.remove(CallQuery.parse(line).get("id").text());
          return !byId.isEmpty() && --toRead[0] > 0;
        });
    Stream<Json> count =
        lost <= 0
            ? Stream.empty()
            : Stream.of(
                Json.object("at", Instant.now())
                    .with("dropped", lost)
                    .with("format", StoredFile.FORMAT));
    return Stream.concat(
            byId.values().stream()
                .sorted(Comparator.comparing(call -> call.get("at").text()))
                .map(OpenCallFile::explain),
            count)
        .map(Json::toString)
        .toList();
  }

  /** Returns a slot that has never been used, or {@link #NO_SLOT}. */
  int newSlot() {
    int slot = file.getInt(USED) + 1;
    if ((slot + 1) * SLOT_BYTES > file.capacity()) {
      return NO_SLOT;
    }
    file.putInt(USED, slot);
    return slot;
  }

  static boolean fits(byte[] head) {
    return 2 + head.length + TAIL_BYTES <= SLOT_BYTES;
  }

  /** Writes text into a slot from this place on, and drops what follows it. */
  void write(int slot, int from, byte[] text) {
    file.put(slot * SLOT_BYTES + 2 + from, text)
        .putShort(slot * SLOT_BYTES, (short) (from + text.length));
  }

  void countWithoutSlot(int more) {
    file.putInt(WITHOUT_SLOT, file.getInt(WITHOUT_SLOT) + more);
  }

  void clear() {
    file.putInt(USED, 0).putInt(WITHOUT_SLOT, 0).putInt(0, StoredFile.FORMAT);
  }

  private static Json explain(Json call) {
    return call.get("outcome").text().matches("unknown|not-sent")
        ? call.without("ms").with("error", "the gateway was killed during this call")
        : call;
  }
}
