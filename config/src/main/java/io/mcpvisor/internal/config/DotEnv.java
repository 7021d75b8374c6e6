package io.mcpvisor.internal.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a {@code .env} file. Values are taken as they are: nothing in them expands. */
final class DotEnv {
  private static final Pattern ASSIGNMENT =
      Pattern.compile(
          "(?m)^[ \\t]*(?:export[ \\t]+)?([\\w.-]+)[ \\t]*=[ \\t]*(?:\"((?:[^\"\\\\]++|\\\\[\\s\\S])*+)\"|'([^']*+)'|(.*))");

  private DotEnv() {}

  static Map<String, String> read(Path file, Consumer<String> warnings) throws ConfigException {
    Map<String, String> values = new HashMap<>();
    String text = TextFile.read(file, warnings).text().replace("\r\n", "\n").replace('\r', '\n');
    for (Matcher line = ASSIGNMENT.matcher(text); line.find(); ) {
      String value =
          line.group(2) != null
              ? line.group(2).replace("\\n", "\n").replace("\\\"", "\"")
              : line.group(3) != null
                  ? line.group(3)
                  : line.group(4).replaceFirst("(^|[ \\t])#.*", "").strip();
      values.put(line.group(1), value);
    }
    return values;
  }
}
