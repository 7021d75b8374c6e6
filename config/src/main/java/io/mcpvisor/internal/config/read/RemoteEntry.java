package io.mcpvisor.internal.config.read;

import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.Endpoint;
import java.net.URI;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a remote server's entry. Messages never quote a URL or a header's value, which may be
 * secret.
 */
final class RemoteEntry {

  private static final Set<String> LOCAL = Set.of("stdio", "local");
  private static final Set<String> REMOTE =
      Set.of("http", "https", "streamablehttp", "streamable", "httpstream", "remote", "sse");

  private final VariableExpander variables;

  RemoteEntry(VariableExpander variables) {
    this.variables = variables;
  }

  /**
   * Whether an entry is for a remote server, by its type or else by having a URL and no command.
   */
  static boolean describes(ConfigNode entry) throws ConfigException {
    String type = type(entry);
    return type.isEmpty()
        ? entry.get("url") != null && entry.get("command") == null
        : REMOTE.contains(type);
  }

  Endpoint read(ConfigNode entry) throws ConfigException {
    ConfigNode url = entry.get("url");
    if (url == null) {
      throw entry.wrong(
          "is a remote server with no \"url\". Add one, such as \"https://example.com/mcp\".");
    }
    return new Endpoint.Remote(
        parse(url),
        headers(entry.get("headers")),
        type(entry).equals("sse"),
        variables.path(entry.get("caFile")),
        new OAuthEntry(variables).read(entry));
  }

  URI parse(ConfigNode node) throws ConfigException {
    try {
      URI url = Endpoint.Remote.parseUrl(variables.expand(node, "\"https://example.com/mcp\""));
      String written = String.valueOf(node.text());
      if (url.getRawFragment() != null && written.contains("${secret:") && !written.contains("#")) {
        throw node.wrong(
            "has a secret with a #, and no server would get what follows that. Store the secret with %23 in its place.");
      }
      return url;
    } catch (IllegalArgumentException e) {
      throw node.wrong("is wrong. " + e.getMessage());
    }
  }

  Map<String, String> headers(@Nullable ConfigNode node) throws ConfigException {
    Map<String, String> headers = new HashMap<>();
    if (node == null) {
      return headers;
    }
    for (Map.Entry<String, ConfigNode> header :
        node.object("{\"Authorization\": \"Bearer ${TOKEN}\"}").entrySet()) {
      String name = header.getKey().strip();
      ConfigNode written = header.getValue();
      String value =
          variables.isAbsent(written) ? "" : variables.expand(written, "\"text\"").strip();
      try {
        Endpoint.Remote.checkHeader(name, value);
      } catch (IllegalArgumentException e) {
        throw written.wrong("is wrong. " + e.getMessage());
      }
      if (!variables.isAbsent(written)) {
        headers.put(name, value);
      }
    }
    return headers;
  }

  /** Returns the type in lower case and without separators, since tools spell it differently. */
  private static String type(ConfigNode entry) throws ConfigException {
    ConfigNode node = entry.get("type") != null ? entry.get("type") : entry.get("transport");
    if (node == null) {
      return "";
    }
    String type = node.scalar("\"http\"").toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
    if (!type.isEmpty() && !LOCAL.contains(type) && !REMOTE.contains(type)) {
      throw node.wrong("must be \"stdio\", \"http\" or \"sse\".");
    }
    return type;
  }
}
