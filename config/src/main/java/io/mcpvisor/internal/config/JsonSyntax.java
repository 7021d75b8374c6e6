package io.mcpvisor.internal.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** JSON as people write it: with comments and trailing commas. */
final class JsonSyntax {
  private static final JsonFactory JACKSON =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_YAML_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA)
          .build();

  private final Path file;
  private final JsonParser parser;
  private final Consumer<String> warnings;

  private JsonSyntax(Path file, JsonParser parser, Consumer<String> warnings) {
    this.file = file;
    this.parser = parser;
    this.warnings = warnings;
  }

  static Node parse(Path file, String text, Consumer<String> warnings) throws ConfigException {
    try (JsonParser parser = JACKSON.createParser(ObjectReadContext.empty(), plainIndents(text))) {
      if (parser.nextToken() == null) {
        throw new ConfigException(
            file + " is empty. Start it with {\"mcpServers\": {}} and add your servers.");
      }
      Node root = new JsonSyntax(file, parser, warnings).value("", 1);
      if (parser.nextToken() != null) {
        throw new ConfigException(
            file
                + ":"
                + parser.currentTokenLocation().getLineNr()
                + ": text follows the closing brace. Remove it, or move it inside.");
      }
      return root;
    } catch (JacksonException e) {
      String place =
          e.getLocation() == null
              ? ""
              : ":" + e.getLocation().getLineNr() + ":" + e.getLocation().getColumnNr();
      throw new ConfigException(
          file + place + ": this is not valid JSON: " + explain(e.getOriginalMessage()));
    }
  }

  private Node value(String path, int line) {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT) {
      Map<String, Node> members = new LinkedHashMap<>();
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        String key = parser.currentName();
        int keyLine = parser.currentTokenLocation().getLineNr();
        parser.nextToken();
        Node member = value(path.isEmpty() ? key : path + "." + key, keyLine);
        Node earlier = members.put(key, member);
        if (earlier != null) {
          warnings.accept(
              member.says(
                  "is also on line "
                      + earlier.line()
                      + ", and this later one counts. Remove or rename one."));
        }
      }
      return new Node(file, line, path, null, null, members);
    } else if (token == JsonToken.START_ARRAY) {
      List<Node> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(
            value(path + "[" + items.size() + "]", parser.currentTokenLocation().getLineNr()));
      }
      return new Node(file, line, path, null, items, null);
    }
    return new Node(
        file, line, path, token == JsonToken.VALUE_NULL ? null : parser.getString(), null, null);
  }

  /** A snippet that was copied from a web page is often indented with no-break spaces. */
  private static String plainIndents(String text) {
    return text.indexOf('\u00A0') < 0
        ? text
        : Pattern.compile("(?m)^[ \t\u00A0]+")
            .matcher(text)
            .replaceAll(indent -> " ".repeat(indent.group().length()));
  }

  /** In our own words: Jackson's would quote the text, which may be a secret. */
  private static String explain(String jackson) {
    if (jackson.contains("end-of-input")) {
      return "the file ends too early. Add the missing quote, bracket or brace.";
    } else if (jackson.contains("escape")) {
      return "a backslash starts an escape. In a Windows path, double each backslash or use /.";
    } else if (Pattern.compile("code (39|821[67]|822[01])\\b").matcher(jackson).find()) {
      return "it has a single or curly quote. Use straight double quotes.";
    } else if (jackson.contains("expecting comma")) {
      return "a comma is missing before this, or a quote inside a string needs a backslash.";
    } else if (jackson.contains("expecting a colon")) {
      return "a colon is missing after the key.";
    } else if (jackson.contains("CTRL-CHAR")) {
      return "a string runs into a line break or a tab. Close it with a quote.";
    } else if (jackson.contains("close marker")) {
      return "a bracket or brace closes the wrong thing. Check that they pair up.";
    } else if (jackson.contains("code 58")) {
      return "a key stands outside any object. Put { and } around the whole file.";
    }
    return "a key or a value was expected here. Put text in double quotes, and remove what is left over.";
  }
}
