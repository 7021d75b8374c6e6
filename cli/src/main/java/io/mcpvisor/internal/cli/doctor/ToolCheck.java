package io.mcpvisor.internal.cli.doctor;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.routing.ToolNamer;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tools that are valid in MCP, but for which a model's API may refuse a whole request.
 */
final class ToolCheck {
  /**
   * The APIs take 64 characters, and the longest prefix that a client adds is {@code
   * mcp__mcpvisor__}.
   */
  private static final int LONGEST_NAME = 49;

  private static final int MAX_NAMED = 10;
  private static final List<String> REFUSED_AT_TOP =
      List.of("oneOf", "anyOf", "allOf", "enum", "not");
  private static final Pattern PROPERTY_NAME = Pattern.compile("[A-Za-z0-9_.-]{1,64}");

  private ToolCheck() {}

  static List<Finding> of(String server, Map<String, Json> tools) {
    List<String> refused = new ArrayList<>();
    List<String> tooLong = new ArrayList<>();
    ToolNamer namer = new ToolNamer(server, List.of());
    tools.forEach(
        (name, tool) -> {
          String problem = problemOf(tool.get("inputSchema"));
          if (problem != null) {
            refused.add("that of " + Text.quoted(name) + " " + problem);
          }
          String listed = namer.exposed(name, taken -> false);
          if (listed.length() > LONGEST_NAME) {
            tooLong.add(listed);
          }
        });
    List<Finding> findings = new ArrayList<>();
    if (!refused.isEmpty()) {
      findings.add(
          Finding.warning(
              "schema",
              "Some models' APIs refuse a whole request for one input schema, and "
                  + some(refused, "; ")
                  + ". If that happens, put the tool in disabledTools."));
    }
    if (!tooLong.isEmpty()) {
      findings.add(
          Finding.warning(
              "long-name",
              "Behind a client's prefix, such as mcp__mcpvisor__, these names are past the 64 characters that models take: "
                  + some(tooLong, ", ")
                  + ". Add ?maxNameLength="
                  + LONGEST_NAME
                  + " to the gateway's URL, or --max-name-length "
                  + LONGEST_NAME
                  + " to proxy, and change the client's rules that mention them."));
    }
    return findings;
  }

  private static @Nullable String problemOf(Json schema) {
    for (String keyword : REFUSED_AT_TOP) {
      if (schema.has(keyword)) {
        return "has " + keyword + " at its top";
      }
    }
    for (String property : schema.get("properties").fields().keySet()) {
      if (!PROPERTY_NAME.matcher(property).matches()) {
        return "has a property named " + Text.quoted(property);
      }
    }
    return new JsonSchema(schema).firstProblem(ToolCheck::problemOfSubschema);
  }

  private static @Nullable String problemOfSubschema(Json schema) {
    Json type = schema.get("type");
    boolean isArray =
        Stream.concat(Stream.of(type), type.items().stream())
            .anyMatch(each -> each.text().equals("array"));
    if (isArray && !schema.has("items")) {
      return "has an array with no items";
    }
    return schema.has("required") && !schema.get("required").isArray()
        ? "has a required that is no list"
        : null;
  }

  private static String some(List<String> all, String separator) {
    String named = String.join(separator, all.subList(0, Math.min(all.size(), MAX_NAMED)));
    return all.size() > MAX_NAMED
        ? named + separator + "and " + (all.size() - MAX_NAMED) + " more"
        : named;
  }
}
