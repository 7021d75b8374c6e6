package io.mcpvisor.internal.config.dialect;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.mcpvisor.internal.config.ScratchFolder;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Each reference expands as the docs say, exactly once, and all other text stays. */
public final class VariableExpanderFuzzer {
  private static final Path FOLDER = ScratchFolder.create();
  private static final String IN_FILE = "${A} $B \\1";
  private static final Pattern LEAVES_THE_FOLDER = Pattern.compile("file:[^}]*?([/\\\\]|\\.\\.)");
  private static final Pattern MAY_EXPAND = Pattern.compile("\\$[{A-Za-z_]");
  private static final List<String> NAMES = List.of("A", "B", "EMPTY", "UNSET");
  private static final List<String> SCRAPS =
      List.of("${", "}", "$", "{", ":-", "?", "A", "${B}", "$A", "env:", "file:", "input:", "\\");

  /**
   * A text and its expansion, which is null if the text needs a variable or file that is missing.
   */
  private record Template(String text, String expanded) {
    Template then(Template next) {
      return new Template(
          text + next.text,
          expanded == null || next.expanded == null ? null : expanded + next.expanded);
    }
  }

  private final FuzzedDataProvider data;
  private final Map<String, String> environment;
  private final VariableExpander variables;

  private VariableExpanderFuzzer(FuzzedDataProvider data) {
    this.data = data;
    String home = FOLDER.toString();
    this.environment =
        Map.of("A", scraps(), "B", scraps(), "EMPTY", "", "HOME", home, "USERPROFILE", home);
    // This runs before a file is read, so it stops any path outside the folder that the earlier
    // check missed.
    this.variables =
        new VariableExpander(
            environment,
            FOLDER,
            file -> assertTrue(file.normalize().startsWith(FOLDER), "a file"),
            SecretSource.NONE);
  }

  public static void fuzzerInitialize() throws IOException {
    Files.writeString(FOLDER.resolve("token"), IN_FILE + "\n");
  }

  public static void fuzzerTestOneInput(FuzzedDataProvider data) {
    VariableExpanderFuzzer fuzzer = new VariableExpanderFuzzer(data);
    if (data.consumeBoolean()) {
      Template template = fuzzer.template(3);
      assertEquals(template.expanded, fuzzer.expand(template.text), template.text);
    } else {
      fuzzer.checkText(fuzzer.scraps().repeat(data.consumeInt(0, 31) == 31 ? 300 : 1));
    }
  }

  private void checkText(String text) {
    if (text.length() > 10_000 || LEAVES_THE_FOLDER.matcher(text).find()) {
      return;
    }
    String expanded = expand(text);
    if (!MAY_EXPAND.matcher(text).find()) {
      assertEquals(text, expanded);
    }
    try {
      variables.expandArgument(node(text), Set.of("B"), warning -> {});
    } catch (ConfigException e) {
      assertTrue(text.contains("file:") || text.contains("input:"), e::getMessage);
    }
  }

  private String expand(String text) {
    try {
      return variables.expand(node(text), "");
    } catch (ConfigException e) {
      assertTrue(e.getMessage().startsWith("value needs the "), e::getMessage);
      return null;
    }
  }

  private Template template(int levels) {
    Template template = new Template("", "");
    for (int left = data.consumeInt(0, 3); left > 0; left--) {
      template = template.then(part(levels));
    }
    return template;
  }

  private Template part(int levels) {
    String name = data.pickValue(NAMES);
    String value = environment.get(name);
    return switch (data.consumeInt(0, levels == 0 ? 5 : 7)) {
      case 0 -> {
        String plain = data.consumeString(6).replaceAll("[${}]", "");
        yield new Template(plain, plain);
      }
      case 1 -> new Template("${" + data.pickValue(List.of("", "env:")) + name + "}", value);
      case 2 -> new Template("$" + name + "/", (value == null ? "$" + name : value) + "/");
      case 3 -> new Template("${input:" + name.toLowerCase(Locale.ROOT) + "}", value);
      case 4 -> new Template("${userHome}", FOLDER.toString());
      case 5 ->
          data.consumeBoolean()
              ? new Template("${file:token}", IN_FILE)
              : new Template("${file:absent}", null);
      default -> {
        Template fallback = template(levels - 1);
        yield new Template(
            "${" + name + ":-" + fallback.text + "}",
            value == null || value.isEmpty() ? fallback.expanded : value);
      }
    };
  }

  private String scraps() {
    StringBuilder text = new StringBuilder();
    for (int left = data.consumeInt(0, 8); left > 0; left--) {
      text.append(data.consumeInt(0, 3) == 3 ? data.consumeString(6) : data.pickValue(SCRAPS));
    }
    return text.toString();
  }

  private static ConfigNode node(String text) {
    return new ConfigNode(
        new ConfigNode.Place(FOLDER, 0, 0, 0, 0),
        "value",
        ConfigNode.Form.STRING,
        text,
        null,
        null);
  }
}
