package io.mcpvisor.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** How mcpvisor names itself to clients and servers. */
public final class Product {
  public static final String VERSION = readVersion();
  public static final Json INFO = Json.object("name", "mcpvisor").with("version", VERSION);

  private Product() {}

  private static String readVersion() {
    try (InputStream in = requireNonNull(Product.class.getResourceAsStream("version.txt"))) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
