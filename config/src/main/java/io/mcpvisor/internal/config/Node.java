package io.mcpvisor.internal.config;

import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A value in a config file, which knows where it stands.
 *
 * @param path the keys that lead to it, such as {@code mcpServers.files.args[0]}
 * @param text a scalar as written; null for a null, a list or an object
 */
record Node(
    Path file,
    int line,
    String path,
    @Nullable String text,
    @Nullable List<Node> items,
    @Nullable Map<String, Node> members) {

  boolean isNull() {
    return text == null && items == null && members == null;
  }

  /** A member; null if it is absent or written as null. */
  @Nullable Node get(String key) {
    Node member = members == null ? null : members.get(key);
    return member == null || member.isNull() ? null : member;
  }

  String scalar(String example) throws ConfigException {
    if (text == null) {
      throw wrong("must be a single value, such as " + example + ".");
    }
    return text;
  }

  Map<String, Node> object(String example) throws ConfigException {
    if (members == null) {
      throw wrong("must be an object, such as " + example + ".");
    }
    return members;
  }

  List<Node> list(String example) throws ConfigException {
    if (items == null) {
      throw wrong("must be a list, such as " + example + ".");
    }
    return items;
  }

  ConfigException wrong(String predicate) {
    return new ConfigException(says(predicate));
  }

  /** A sentence about this value, behind its place. */
  String says(String predicate) {
    return Text.printable(
        file + ":" + line + ": " + (path.isEmpty() ? "the file" : path) + " " + predicate);
  }
}
