package io.mcpvisor.internal.storage;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.os.AtomicMove;
import io.mcpvisor.internal.os.DescriptorBudget;
import io.mcpvisor.internal.os.PrivateFiles;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A file in the home that holds one JSON object with a format version. Only the owner can read it,
 * and it is replaced atomically. All methods block.
 */
public record StoredFile(Path path) {
  public static final int FORMAT = 1;
  private static final int MAX_SIZE = 256 << 20;

  /**
   * Returns the file for a name. The file is named by a digest, because a name may contain any
   * character, and two names may differ only in case.
   */
  static StoredFile of(String name, Path folder) {
    return new StoredFile(folder.resolve(Text.sha256(name).substring(0, 16) + ".json"));
  }

  /** Blocks until no other process is changing the file. Closing the channel releases the lock. */
  public FileChannel awaitTurn() throws IOException {
    return PrivateFiles.lock(sibling(".lock"));
  }

  /** Returns a value that changes whenever the file is replaced. */
  public Object stamp() {
    try {
      return FileStamp.of(path);
    } catch (IOException e) {
      return List.of();
    }
  }

  /** Returns the content, or {@link Json#MISSING} if there is no file. */
  public Json read() throws IOException {
    try {
      if (Files.size(path) > MAX_SIZE) {
        throw new IOException("it is larger than " + Units.size(MAX_SIZE));
      }
      Json content = Json.parse(Files.readAllBytes(path), Integer.MAX_VALUE);
      long format = content.get("format").asLong(0);
      if (format != FORMAT) {
        throw new IOException(
            format > FORMAT
                ? "its format " + format + " is from a newer mcpvisor"
                : "it has no format version");
      }
      return content;
    } catch (NoSuchFileException e) {
      return Json.MISSING;
    } catch (JsonException e) {
      throw new IOException("it is not valid JSON", e);
    }
  }

  /**
   * Reads the file as {@link #read} does, but renames an unusable file and treats it as missing.
   */
  public Json load(Predicate<Json> isSound, Consumer<String> warnings) {
    String problem = "its content is not what was written";
    try {
      Json content = read();
      if (content.isMissing() || isSound.test(content)) {
        return content;
      }
    } catch (IOException e) {
      problem = Text.reason(e);
      if (DescriptorBudget.isShortage(e)) {
        warnings.accept("Cannot read " + problem + ". The file is kept.");
        return Json.MISSING;
      }
    }
    Path aside = sibling(".damaged");
    try {
      Files.move(path, aside, StandardCopyOption.REPLACE_EXISTING);
      warnings.accept(
          path + " is damaged: " + problem + ". It was set aside as " + aside.getFileName() + ".");
    } catch (IOException e) {
      warnings.accept(path + " is damaged: " + problem + ". It is ignored; delete it.");
    }
    return Json.MISSING;
  }

  /** Replaces the file. A crash or a full disk leaves the old content intact. Not thread-safe. */
  public void write(Json content) throws IOException {
    Json versioned = Json.object("format", FORMAT);
    for (Map.Entry<String, Json> field : content.fields().entrySet()) {
      versioned = versioned.with(field.getKey(), field.getValue());
    }
    PrivateFiles.createFolder(requireNonNull(path.getParent()));
    Path draft = sibling(".tmp");
    Files.deleteIfExists(draft);
    try {
      try (FileChannel channel = PrivateFiles.open(draft, StandardOpenOption.CREATE_NEW)) {
        versioned.stream().transferTo(Channels.newOutputStream(channel));
        channel.force(false);
      }
      AtomicMove.onto(draft, path);
      syncFolder();
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Syncs the folder, so that a loss of power cannot undo the rename. */
  private void syncFolder() {
    try (FileChannel folder = FileChannel.open(requireNonNull(path.getParent()))) {
      folder.force(true);
    } catch (IOException e) {
      // Windows cannot open a folder.
    }
  }

  private Path sibling(String suffix) {
    return path.resolveSibling(path.getFileName() + suffix);
  }
}
