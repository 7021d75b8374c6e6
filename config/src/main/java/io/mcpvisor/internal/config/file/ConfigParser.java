package io.mcpvisor.internal.config.file;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.dataformat.toml.TomlFactory;
import tools.jackson.dataformat.yaml.YAMLAnchorReplayingFactory;

/** Parses TOML, YAML and JSON. JSON may have comments and trailing commas. */
public final class ConfigParser {
  /** A file's format, which its extension decides. */
  public enum Format {
    JSON,
    TOML,
    YAML;

    public static Format of(Path file) {
      String name = String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT);
      return name.endsWith(".toml")
          ? TOML
          : name.endsWith(".yml") || name.endsWith(".yaml") ? YAML : JSON;
    }
  }

  private static final Pattern ONLY_A_VARIABLE = Pattern.compile("process\\.env\\.(\\w+)");

  private final Path file;
  private final Format format;
  private final String text;
  private final JsonParser parser;
  private final Consumer<String> warnings;

  private ConfigParser(
      Path file, Format format, String text, JsonParser parser, Consumer<String> warnings) {
    this.file = file;
    this.format = format;
    this.text = text;
    this.parser = parser;
    this.warnings = warnings;
  }

  public static ConfigNode parse(Path file, String text, Consumer<String> warnings)
      throws ConfigException {
    return parse(file, Format.of(file), text, warnings);
  }

  public static ConfigNode parse(Path file, Format format, String text, Consumer<String> warnings)
      throws ConfigException {
    if (text.stripLeading().startsWith("```")) {
      throw new ConfigException(
          file
              + " starts with the ``` of a Markdown code block. Remove that line, and the closing ``` at the end.");
    }
    try (JsonParser parser = format == Format.JSON ? json(text) : OtherFormats.open(format, text)) {
      if (parser.nextToken() == null) {
        throw new ConfigException(
            file
                + " is empty. Add your servers to it"
                + (format == Format.JSON ? ", in {\"mcpServers\": {}}." : "."));
      }
      ConfigNode root = new ConfigParser(file, format, text, parser, warnings).value("", 1, 0);
      if (format == Format.JSON && parser.nextToken() != null) {
        throw new ConfigException(
            file
                + ":"
                + parser.currentTokenLocation().getLineNr()
                + ": text follows the closing brace. Remove it, or move it inside.");
      }
      return root;
    } catch (JacksonException e) {
      TokenStreamLocation at = e.getLocation();
      String place = at == null ? "" : ":" + at.getLineNr() + ":" + at.getColumnNr();
      String why =
          format == Format.JSON
              ? explain(e.getOriginalMessage())
              : e.getOriginalMessage().lines().findFirst().orElse("")
                  + ". Check the quotes there, and indent with plain spaces.";
      why += at == null ? "" : invisibleNear(text, at.getLineNr());
      throw new ConfigException(file + place + ": this is not valid " + format + ": " + why);
    }
  }

  /**
   * Names an invisible character near an error. A parser may report a nearby line instead of its
   * own.
   */
  private static String invisibleNear(String text, int errorLine) {
    List<String> lines = text.lines().limit(errorLine + 1L).toList();
    return IntStream.of(0, -1, 1, -2, -3)
        .map(distance -> errorLine + distance)
        .filter(line -> line >= 1 && line <= lines.size())
        .boxed()
        .flatMap(
            line ->
                InvisibleCharacters.first(lines.get(line - 1)).stream()
                    .map(name -> " Line " + line + " has " + name + ". Delete or retype it."))
        .findFirst()
        .orElse("");
  }

  private ConfigNode value(String path, int line, int keyStart) throws ConfigException {
    JsonToken token = parser.currentToken();
    int start = offset();
    Map<String, ConfigNode> members = token == JsonToken.START_OBJECT ? members(path, line) : null;
    List<ConfigNode> items = token == JsonToken.START_ARRAY ? new ArrayList<>() : null;
    while (items != null && parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(
          value(
              path + "[" + items.size() + "]",
              format == Format.TOML ? line : parser.currentTokenLocation().getLineNr(),
              offset()));
    }
    String scalar =
        token.isScalarValue() && token != JsonToken.VALUE_NULL ? parser.getString() : null;
    ConfigNode.Form form =
        token == JsonToken.VALUE_STRING ? ConfigNode.Form.STRING : ConfigNode.Form.LITERAL;
    if (format == Format.YAML
        && token == JsonToken.VALUE_NULL
        && parser.currentTokenLocation().getColumnNr() == parser.currentLocation().getColumnNr()) {
      form = ConfigNode.Form.OMITTED;
    }
    if (scalar != null
        && format == Format.YAML
        && String.valueOf(parser.getTypeId()).endsWith("js")) {
      Matcher variable = ONLY_A_VARIABLE.matcher(scalar.strip());
      form = variable.matches() ? ConfigNode.Form.STRING : ConfigNode.Form.SCRIPT;
      scalar = variable.matches() ? "${" + variable.group(1) + "}" : scalar;
    }
    int end =
        token.isStructStart()
            ? offset() + 1
            : token == JsonToken.VALUE_STRING
                ? (int) parser.currentLocation().getCharOffset()
                : start + requireNonNullElse(scalar, "null").length();
    return new ConfigNode(
        new ConfigNode.Place(file, line, keyStart, start, end), path, form, scalar, items, members);
  }

  private Map<String, ConfigNode> members(String path, int line) throws ConfigException {
    Map<String, ConfigNode> members = new LinkedHashMap<>();
    while (parser.nextToken() != JsonToken.END_OBJECT) {
      String key = parser.currentName();
      int keyLine =
          format == Format.TOML ? lineOfKey(key, line) : parser.currentTokenLocation().getLineNr();
      int keyStart = offset();
      parser.nextToken();
      ConfigNode member = value(path.isEmpty() ? key : path + "." + key, keyLine, keyStart);
      InvisibleCharacters.outOfPlace(key)
          .ifPresent(
              name ->
                  warnings.accept(
                      member.says("has " + name + " in its key. Delete or retype it.")));
      ConfigNode earlier = members.put(key, member);
      if (earlier != null && holdsRules(earlier)) {
        throw member.wrong(
            "is also on line "
                + earlier.place().line()
                + ", so a rule would be lost. Join the two.");
      } else if (earlier != null) {
        warnings.accept(
            member.says(
                "is also on line "
                    + earlier.place().line()
                    + ", and this later one counts. Remove or rename one."));
      }
    }
    return members;
  }

  private static boolean holdsRules(ConfigNode node) {
    return node.path()
            .matches(
                "(?s)mcpvisor\\.rules(\\[\\d+]\\.(server|tool|client|annotations|arguments|action|elicit)(\\..*)?)?")
        || (node.path().equals("mcpvisor") && node.get("rules") != null);
  }

  private int offset() {
    return format == Format.JSON ? (int) parser.currentTokenLocation().getCharOffset() : 0;
  }

  /**
   * Searches for a key's line from its table onward, since Jackson's TOML parser reports no lines.
   */
  private int lineOfKey(String key, int tableLine) {
    Pattern asKey =
        Pattern.compile("^[^#]*?(^|[\\s\\[.{,\"'])" + Pattern.quote(key) + "[\"']?\\s*[=.\\]]");
    Iterator<String> lines = text.lines().skip(tableLine - 1L).limit(2000).iterator();
    for (int line = tableLine; lines.hasNext(); line++) {
      if (asKey.matcher(lines.next()).find()) {
        return line;
      }
    }
    return tableLine;
  }

  private static JsonParser json(String text) {
    // A snippet that was copied from a web page is often indented with no-break spaces.
    String plain =
        text.indexOf('\u00A0') < 0
            ? text
            : Pattern.compile("(?m)^[ \t\u00A0]+")
                .matcher(text)
                .replaceAll(indent -> " ".repeat(indent.group().length()));
    return JsonFactory.builder()
        .enable(
            JsonReadFeature.ALLOW_JAVA_COMMENTS,
            JsonReadFeature.ALLOW_YAML_COMMENTS,
            JsonReadFeature.ALLOW_TRAILING_COMMA)
        .build()
        .createParser(ObjectReadContext.empty(), plain.toCharArray(), 0, plain.length());
  }

  /** Rewords Jackson's error message, which quotes the file and so could show a secret. */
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

  /** A separate class, so that reading JSON never loads the TOML and YAML parsers. */
  private static final class OtherFormats {
    static JsonParser open(Format format, String text) {
      String plain = text.replace("\r\n", "\n").replace('\r', '\n');
      return (format == Format.TOML ? new TomlFactory() : new YAMLAnchorReplayingFactory())
          .createParser(ObjectReadContext.empty(), plain);
    }
  }
}
