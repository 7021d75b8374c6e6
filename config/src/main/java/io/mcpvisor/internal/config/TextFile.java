package io.mcpvisor.internal.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.system.OwnerOnly;
import io.mcpvisor.internal.system.Rename;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * A user's text file, as editors and shells really save it.
 *
 * @param mark its byte order mark, which {@code text} does not have
 */
public record TextFile(Path path, Charset charset, String mark, String text) {
  private static final int MAX_SIZE = 4 << 20;

  static TextFile read(Path file, Consumer<String> warnings) throws ConfigException {
    if (Files.isDirectory(file)) {
      throw new ConfigException(
          file + " is a folder. Name the file in it, such as " + file.resolve("mcp.json") + ".");
    }
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_SIZE + 1);
    } catch (NoSuchFileException e) {
      throw new ConfigException(file + " does not exist. Check the path, or create the file.");
    } catch (IOException e) {
      throw new ConfigException(
          "Cannot read " + Text.reason(e) + ". Check the file's owner and permissions.");
    }
    if (bytes.length > MAX_SIZE) {
      throw new ConfigException(
          file
              + " is larger than "
              + Units.size(MAX_SIZE)
              + ", the limit for a config file. Copy the servers into a file of their own.");
    }
    Charset charset = charsetOf(bytes);
    String text;
    try {
      text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      warnings.accept(
          file
              + " is neither UTF-8 nor UTF-16, and was read as Windows-1252. If names or paths look wrong, save it as UTF-8.");
      charset = Charset.forName("windows-1252");
      text = new String(bytes, charset);
    }
    int start = 0;
    while (text.startsWith("\uFEFF", start)) {
      start++;
    }
    return new TextFile(file, charset, text.substring(0, start), text.substring(start));
  }

  /** An empty one if there is no such file. */
  static TextFile readOrEmpty(Path file) throws ConfigException {
    return Files.exists(file) ? read(file, warning -> {}) : new TextFile(file, UTF_8, "", "");
  }

  TextFile at(Path other) {
    return new TextFile(other, charset, mark, text);
  }

  TextFile with(String changed) {
    return new TextFile(path, charset, mark, changed);
  }

  /** Replaces the file in one step, behind any links. If anything fails, it is as it was. */
  public void write() throws ConfigException {
    try {
      ByteBuffer bytes = charset.newEncoder().encode(CharBuffer.wrap(mark + text));
      Path target = Files.exists(path) ? path.toRealPath() : path.toAbsolutePath();
      if (Files.exists(target) && !Files.isWritable(target)) {
        throw new AccessDeniedException(target.toString());
      }
      // Owner-only at first, which a new file stays: it may come to hold secrets.
      Path draft =
          Files.createDirectories(requireNonNull(target.getParent()))
              .resolve(".mcpvisor" + UUID.randomUUID() + ".tmp");
      try {
        try (FileChannel channel = OwnerOnly.open(draft, StandardOpenOption.CREATE_NEW)) {
          while (bytes.hasRemaining()) {
            channel.write(bytes);
          }
          channel.force(false);
        }
        copyAccess(target, draft);
        Rename.onto(draft, target);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (CharacterCodingException e) {
      throw new ConfigException(
          path
              + " is saved as "
              + charset
              + ", which cannot hold these letters. Save it as UTF-8. It is unchanged.");
    } catch (IOException e) {
      throw new ConfigException(
          "Cannot write "
              + path
              + " ("
              + Text.reason(e)
              + "). It is unchanged. Check the permissions and the free space.");
    }
  }

  private static void copyAccess(Path from, Path to) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(to, PosixFileAttributeView.class);
    if (view != null && Files.exists(from)) {
      PosixFileAttributes old = Files.readAttributes(from, PosixFileAttributes.class);
      view.setPermissions(old.permissions());
      if (!old.owner().equals(view.getOwner())) {
        view.setOwner(old.owner());
      }
    }
    AclFileAttributeView oldList = Files.getFileAttributeView(from, AclFileAttributeView.class);
    if (view == null && oldList != null && Files.exists(from)) {
      Files.getFileAttributeView(to, AclFileAttributeView.class).setAcl(oldList.getAcl());
    }
  }

  /** These files start with ASCII, so a zero byte gives UTF-16 away even with no mark. */
  private static Charset charsetOf(byte[] bytes) {
    int first = bytes.length < 2 ? 1 : bytes[0] & 0xFF;
    int second = bytes.length < 2 ? 1 : bytes[1] & 0xFF;
    if (first == 0 || (first == 0xFE && second == 0xFF)) {
      return UTF_16BE;
    }
    return second == 0 || (first == 0xFF && second == 0xFE) ? UTF_16LE : UTF_8;
  }
}
