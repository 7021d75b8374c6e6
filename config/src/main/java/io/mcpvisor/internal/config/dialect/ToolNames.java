package io.mcpvisor.internal.config.dialect;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Builds the names that each client's rules use for a server's tools. */
public final class ToolNames {
  /**
   * In Gemini CLI and Qwen Code, a name without a server applies to the tools of every server. The
   * pattern excludes names of built-in tools that no server would use.
   */
  private static final Pattern BARE_NAME =
      Pattern.compile(
          "(?!mcp_|.*__|(run_shell_command|google_web_search|save_memory|write_todos)$)[a-z][\\w-]*");

  private ToolNames() {}

  /** Returns each prefix that the client may put before the name of one of this server's tools. */
  public static List<String> prefixes(KnownClient client, String server) {
    Stream<String> forms =
        switch (client) {
          case CONTINUE, OPENCODE -> Stream.of("%s_");
          case GEMINI -> Stream.of("mcp_%s_", "%s__");
          case QWEN -> Stream.of("mcp__%s__", "%s__");
          case VSCODE -> Stream.of("%s/", "mcp_%s_");
          case COPILOT -> Stream.of("%s(", "%s-", "%s/");
          case CURSOR -> Stream.of("Mcp(%s:", "%s:");
          case ZED -> Stream.of("mcp:%s:");
          case CLINE -> Stream.of("%s__");
          default -> Stream.of("mcp__%s__");
        };
    List<String> spellings =
        List.of(server, server.replaceAll("[^\\w-]", "_"), server.replaceAll("\\W", "_"));
    return forms
        .flatMap(form -> spellings.stream().map(name -> form.replace("%s", name)))
        .distinct()
        .toList();
  }

  /** Returns the longest name of a server's tool that the client can pass to a model unchanged. */
  public static int longestName(KnownClient client, String server) {
    int whole =
        switch (client) {
          case CURSOR -> 60;
          case GEMINI, QWEN -> 63;
          default -> 64;
        };
    return whole - prefixes(client, server).stream().mapToInt(String::length).max().orElseThrow();
  }

  /** Returns a pattern that finds the name of one of this server's tools within any text. */
  public static Pattern mention(KnownClient client, String server) {
    return Pattern.compile(
        prefixes(client, server).stream()
            .map(
                prefix ->
                    prefix.startsWith("mcp__")
                        ? Pattern.quote(prefix.substring(0, prefix.length() - 2))
                            + "(__|(?![\\w-]))"
                        : Pattern.quote(prefix))
            .collect(joining("|", "(?i)(?<![\\w-])(", ")")));
  }

  /**
   * Converts a rule's pattern into patterns for one server's own tool names.
   *
   * @param start the prefix that the gateway adds to those names; empty without the gateway
   */
  public static List<String> matchedBy(
      String written, KnownClient client, String server, String start) {
    if ((client == KnownClient.GEMINI || client == KnownClient.QWEN)
        && BARE_NAME.matcher(written).matches()) {
      return List.of(written);
    }
    String pattern = client == KnownClient.CURSOR ? written.replaceFirst("\\)$", "") : written;
    return prefixes(client, server).stream()
        .flatMap(
            prefix ->
                // In Claude Code and Qwen Code, mcp__notes stands for every tool of that server.
                prefix.startsWith("mcp__") && prefix.equals(pattern + "__")
                    ? Stream.of("*")
                    : Glob.after(pattern, prefix + start).stream())
        .filter(rest -> rest.matches("[\\w*?.-]+"))
        .distinct()
        .toList();
  }
}
