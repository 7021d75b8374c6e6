package io.mcpvisor.internal.config.splice;

import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.json.Json;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the values in a file that may hold a secret, and exchanges them for references to the
 * store.
 */
public final class SecretPlaces {
  private static final Set<String> MAPS = Set.of("env", "environment", "headers", "http_headers");
  private static final Set<String> SINGLE =
      Set.of("url", "serverUrl", "httpUrl", "clientSecret", "webhook");
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{secret:([\\w.-]+)}");

  private SecretPlaces() {}

  public static String reference(String name) {
    return "${secret:" + name + "}";
  }

  /**
   * Returns the text of each variable, header, URL and client secret, by the keys that lead to it.
   */
  public static Map<List<String>, String> in(Document document) {
    Map<List<String>, String> found = new LinkedHashMap<>();
    collect(document.root(), List.of(), found);
    return found;
  }

  /** Replaces each value that is a key of {@code names} with a reference to its secret. */
  public static TextFile hide(TextFile file, Map<String, String> names) throws ConfigException {
    Document document = Document.of(file);
    for (Map.Entry<List<String>, String> place : in(document).entrySet()) {
      String name = names.get(place.getValue());
      document = name == null ? document : document.put(place.getKey(), Json.of(reference(name)));
    }
    return document.content().equals(Document.of(file).content()) ? file : document.file();
  }

  /** Undoes {@link #hide}, since a client cannot read the store. */
  public static TextFile fillIn(TextFile file, SecretSource secrets) throws ConfigException {
    if (!REFERENCE.matcher(file.text()).find()) {
      return file;
    }
    Document document = Document.of(file);
    for (Map.Entry<List<String>, String> place : in(document).entrySet()) {
      Matcher reference = REFERENCE.matcher(place.getValue());
      if (reference.matches()) {
        document =
            document.put(
                place.getKey(),
                Json.of(valueOf(reference.group(1), secrets, file.path().toString())));
      }
    }
    return document.file();
  }

  /** Returns a secret, or throws an error in which {@code user} needs it. */
  public static String valueOf(String name, SecretSource secrets, String user)
      throws ConfigException {
    IOException failure = null;
    try {
      String value = secrets.get(name);
      if (value != null) {
        return value;
      }
    } catch (IOException e) {
      failure = e;
    }
    throw new ConfigException(user + " needs " + SecretSource.describeLack(name, failure));
  }

  private static void collect(ConfigNode node, List<String> keys, Map<List<String>, String> found) {
    String text = node.text();
    int last = keys.size() - 1;
    if (text != null
        && (node.form() == ConfigNode.Form.STRING
            || (node.form() == ConfigNode.Form.LITERAL && text.matches("[1-9]\\d*+")))
        && last > 0
        && (SINGLE.contains(keys.get(last)) || MAPS.contains(keys.get(last - 1)))) {
      found.put(keys, text);
    }
    Document.children(node)
        .forEach((key, child) -> collect(child, Document.plus(keys, key), found));
  }
}
