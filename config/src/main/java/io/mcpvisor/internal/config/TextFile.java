package io.mcpvisor.internal.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Reads a text file as editors and shells really save it. */
final class TextFile {
  private static final int MAX_SIZE = 4 << 20;

  private TextFile() {}

  /** The text, with no byte order mark and with line feeds alone. */
  static String read(Path file, Consumer<String> warnings) throws ConfigException {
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
    String text;
    try {
      text = charsetOf(bytes).newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      warnings.accept(
          file
              + " is neither UTF-8 nor UTF-16, and was read as Windows-1252. If names or paths look wrong, save it as UTF-8.");
      text = new String(bytes, Charset.forName("windows-1252"));
    }
    int start = 0;
    while (text.startsWith("\uFEFF", start)) {
      start++;
    }
    return text.substring(start).replace("\r\n", "\n").replace('\r', '\n');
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
