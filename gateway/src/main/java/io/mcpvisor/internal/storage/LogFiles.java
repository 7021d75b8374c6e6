package io.mcpvisor.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.os.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A log on disk, rotated over the current file and two older ones. A failed write leaves no part of
 * a line behind. Not thread-safe.
 */
public final class LogFiles implements AutoCloseable {
  private static final int OLDER_FILES = 2;
  private static final int CHUNK_BYTES = 256 << 10;

  private final Path current;
  private final long maxSize;
  private @Nullable FileChannel channel;
  private int linesAppended;

  LogFiles(Path current, long maxSize) {
    this.current = current;
    this.maxSize = maxSize;
  }

  /** Returns the paths of the files, newest first. Some may not exist. */
  public static List<Path> all(Path current) {
    return IntStream.rangeClosed(0, OLDER_FILES)
        .mapToObj(
            age -> age == 0 ? current : current.resolveSibling(current.getFileName() + "." + age))
        .toList();
  }

  /**
   * Passes the whole lines of all files to the visitor, newest first, until it returns false.
   * Blocks.
   */
  public static void readBackwards(Path current, Predicate<String> visitor) throws IOException {
    for (Path file : all(current)) {
      if (Files.isRegularFile(file) && !readFileBackwards(file, visitor)) {
        return;
      }
    }
  }

  private static boolean readFileBackwards(Path path, Predicate<String> visitor)
      throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      byte[] bytes = new byte[(int) Math.min(file.size(), CHUNK_BYTES)];
      // Each chunk ends with the line feed that the later chunk began with.
      for (long end = file.size(); end > 0; ) {
        long start = Math.max(0, end - bytes.length);
        int length =
            Channels.newInputStream(file.position(start)).readNBytes(bytes, 0, (int) (end - start));
        int lineEnd = lastLineFeed(bytes, length);
        for (int before;
            lineEnd >= 0 && ((before = lastLineFeed(bytes, lineEnd)) >= 0 || start == 0);
            lineEnd = before) {
          if (!visitor.test(new String(bytes, before + 1, lineEnd - before - 1, UTF_8))) {
            return false;
          }
        }
        end =
            lineEnd < 0 || lineEnd == length - 1
                ? start
                : start + lineEnd + 1; // A longer line than a chunk is skipped.
      }
    } catch (NoSuchFileException e) {
      // It has just been rotated.
    }
    return true;
  }

  private static int lastLineFeed(byte[] bytes, int before) {
    int index = before - 1;
    while (index >= 0 && bytes[index] != '\n') {
      index--;
    }
    return index;
  }

  /** Returns how many lines the last {@link #append} wrote, also if it failed. */
  int linesAppended() {
    return linesAppended;
  }

  void append(List<String> lines) throws IOException {
    linesAppended = 0;
    if (!Files.exists(current)) {
      close(); // The file was deleted. Create it again, since status shows its path.
    }
    List<byte[]> batch = new ArrayList<>();
    long size = open().size();
    for (String line : lines) {
      byte[] bytes = (line + '\n').getBytes(UTF_8);
      if (size > 0 && size + bytes.length > maxSize) {
        write(batch);
        rotate();
        size = 0;
      }
      batch.add(bytes);
      size += bytes.length;
    }
    write(batch);
  }

  @Override
  public void close() throws IOException {
    FileChannel closing = channel;
    channel = null;
    if (closing != null) {
      closing.close();
    }
  }

  private void write(List<byte[]> batch) throws IOException {
    FileChannel file = open();
    ByteBuffer bytes = ByteBuffer.allocate(batch.stream().mapToInt(line -> line.length).sum());
    batch.forEach(bytes::put);
    bytes.flip();
    try {
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
    } catch (IOException e) {
      keepWholeLines(batch, bytes.position());
      throw e;
    }
    linesAppended += batch.size();
    batch.clear();
  }

  /** Counts the lines within the bytes that a failed write has left, and removes the rest. */
  private void keepWholeLines(List<byte[]> batch, int written) throws IOException {
    int torn = written;
    for (int i = 0; batch.get(i).length <= torn; i++) {
      torn -= batch.get(i).length;
      linesAppended++;
    }
    if (torn > 0) {
      close();
      // Windows does not let a channel that appends shorten its file.
      try (FileChannel shortening = PrivateFiles.open(current)) {
        shortening.truncate(Math.max(0, shortening.size() - torn));
      }
    }
  }

  private FileChannel open() throws IOException {
    if (channel == null) {
      PrivateFiles.createFolder(requireNonNull(current.getParent()));
      endLastLine();
      channel = PrivateFiles.open(current, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
    return channel;
  }

  /** Ends a line that a killed gateway left unfinished, so that it cannot spoil the next one. */
  private void endLastLine() throws IOException {
    long size = Files.isRegularFile(current) ? Files.size(current) : 0;
    if (size > 0) {
      try (InputStream in = Files.newInputStream(current)) {
        if (in.skip(size - 1) == size - 1 && in.read() != '\n') {
          Files.write(current, new byte[] {'\n'}, StandardOpenOption.APPEND);
        }
      }
    }
  }

  private void rotate() throws IOException {
    close();
    List<Path> files = all(current);
    for (int age = OLDER_FILES; age > 0; age--) {
      if (Files.exists(files.get(age - 1))) {
        Files.move(files.get(age - 1), files.get(age), StandardCopyOption.REPLACE_EXISTING);
      }
    }
  }
}
