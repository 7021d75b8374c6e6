package io.mcpvisor.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.json.Json;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MCP's HTTP headers, and the encoding of body values that are mirrored in headers. */
public final class McpHeaders {
  public static final String SESSION = "Mcp-Session-Id";
  public static final String REVISION = "MCP-Protocol-Version";
  public static final String METHOD = "Mcp-Method";
  public static final String NAME = "Mcp-Name";

  private static final String OPEN = "=?base64?";
  private static final String CLOSE = "?=";
  private static final Pattern PLAIN = Pattern.compile("(?![ \\t])[ -~]*+(?<![ \\t])");

  private McpHeaders() {}

  /**
   * Returns the value that {@link #NAME} mirrors, or a missing value if the method has no such
   * header.
   */
  public static Json nameOf(Message request) {
    return switch (request.method()) {
      case "tools/call", "prompts/get" -> request.params().get("name");
      case "resources/read" -> request.params().get("uri");
      case "tasks/get", "tasks/update", "tasks/cancel" -> request.params().get("taskId");
      default -> Json.MISSING;
    };
  }

  /** Returns the header value for a string, a number or a boolean, and null for any other value. */
  public static @Nullable String encode(Json value) {
    String text = textOf(value);
    if (text == null || (PLAIN.matcher(text).matches() && !isWrapped(text))) {
      return text;
    }
    return OPEN + Base64.getEncoder().encodeToString(text.getBytes(UTF_8)) + CLOSE;
  }

  /**
   * Returns whether a header matches a value. An absent header matches a value that has no header
   * form.
   */
  public static boolean mirrors(@Nullable String header, Json value) {
    String expected = textOf(value);
    if (header == null || expected == null) {
      return header == null && expected == null;
    }
    try {
      String text = header;
      if (isWrapped(header)) {
        String base64 = header.substring(OPEN.length(), header.length() - CLOSE.length());
        text =
            base64.length() % 4 == 0 ? new String(Base64.getDecoder().decode(base64), UTF_8) : null;
      }
      return (text != null && value.kind() == Json.Kind.NUMBER)
          ? Double.parseDouble(text) == Double.parseDouble(expected)
          : expected.equals(text);
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  private static @Nullable String textOf(Json value) {
    return switch (value.kind()) {
      case STRING -> value.text();
      case NUMBER, BOOLEAN -> value.toString();
      default -> null;
    };
  }

  private static boolean isWrapped(String text) {
    return text.length() >= OPEN.length() + CLOSE.length()
        && text.startsWith(OPEN)
        && text.endsWith(CLOSE);
  }
}
