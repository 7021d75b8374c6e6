package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.ToolNames;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.ConfigParser;
import io.mcpvisor.internal.config.file.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * Finds a client's rules, approvals and hooks that depend on a server's name. Through the gateway a
 * tool has another name, so such a rule would stop applying. Each reason that is returned is a
 * clause about the server, with the rule's location. A rule that might apply is treated as if it
 * does.
 */
final class ClientRules {
  /** The keys under which a client may keep anything that governs tools. */
  private static final Pattern RULE_SECTION =
      Pattern.compile(
          "(?i)permission|tool|hook|polic|allow|den[yi]|exclud|mcp|server|approv|rule|^ask");

  /** The keys whose values are patterns for tool names. */
  private static final Pattern TOOL_PATTERNS =
      Pattern.compile(
          "(.*\\.)?(permissions\\.(allow|deny|ask|action)|tools(\\.(allowed|core|exclude|enabled|disabled))?"
              + "|\\w+Tools|allowed-tools|toolName|rules\\.pattern)|allow|ask|exclude");

  private static final Pattern TOOL_EVENT =
      Pattern.compile("(?i)tool_?use|permission|(before|after)(tool$|tool\\.|mcp)");
  private static final Pattern LIST_OF_SERVERS =
      Pattern.compile("(.*\\.)?(mcpServers|mcp_servers|context_servers|servers)|mcp");
  private static final Set<String> ALLOW_LISTS =
      Set.of("mcp.allowed", "allowMCPServers", "allowedMcpServers", "admin.mcp.config");

  /** The keys of {@code .claude.json} that hold rules. Most of that file is history. */
  private static final Pattern RULE_IN_CLAUDE_STATE =
      Pattern.compile("allowedTools|permissions|hooks|(en|dis)abledMcp(json)?Servers|mcpServers");

  /** A key or a string in a file. {@code keys} is its path, without list indexes. */
  private record Word(String text, String keys, boolean isToolPattern, String place) {}

  /** A hook that runs for the tools whose names its regular expression matches. */
  private record Hook(String matcher, String place) {}

  private final KnownClient client;
  private final Path serverFile;
  private final RuleFiles files;
  private final List<Word> words = new ArrayList<>();
  private final List<Hook> hooks = new ArrayList<>();
  private final List<String> forEveryServer = new ArrayList<>();
  private final List<String> againstOurEntry = new ArrayList<>();

  ClientRules(KnownClient client, Path serverFile, Map<String, String> environment) {
    this.client = client;
    this.serverFile = serverFile;
    this.files = new RuleFiles(client, serverFile, environment);
    files.all().forEach(this::read);
  }

  /** Returns the location of a setting that keeps the client from loading the gateway's entry. */
  Optional<String> blockingOurEntry() {
    return againstOurEntry.stream().findFirst();
  }

  /** Finds a rule that is about this server in particular. */
  Optional<String> naming(String server) {
    Pattern mention = ToolNames.mention(client, server);
    Predicate<Word> names =
        word ->
            mention.matcher(word.text).find()
                || (word.text.equalsIgnoreCase(server)
                    && word.keys.matches("(?is).*(mcp|server).*"))
                || (word.isToolPattern
                    && !before(word, server).isEmpty()
                    && !before(word, server).equals(after(word, server)));
    return Stream.concat(
            words.stream().filter(names).map(Word::place),
            hooks.stream()
                .filter(hook -> mayRunFor(hook, server) && !mayRunFor(hook, ClientSetup.NAME))
                .map(Hook::place))
        .findFirst()
        .map(place -> "the rule at " + place + " names it, and would miss its tools' new names");
  }

  /**
   * Finds a rule that may treat this server's tools differently once they come through the gateway.
   *
   * @param hasLeft whether they already do, in which case rules about the gateway's entry are
   *     intended
   */
  Optional<String> affecting(String server, boolean hasLeft) {
    // Gemini CLI and Qwen Code compare the part after the server's name, which changes too.
    boolean comparesToolPart = client == KnownClient.GEMINI || client == KnownClient.QWEN;
    Predicate<Word> changes =
        word ->
            !before(word, server).equals(after(word, server))
                || (comparesToolPart && !List.of("*").containsAll(before(word, server)));
    Stream<String> places =
        Stream.concat(
            words.stream()
                .filter(word -> !(hasLeft && word.text.contains(ClientSetup.NAME)))
                .filter(word -> word.isToolPattern && changes.test(word))
                .map(Word::place),
            hooks.stream()
                .filter(
                    hook ->
                        mayRunFor(hook, server) || (!hasLeft && mayRunFor(hook, ClientSetup.NAME)))
                .map(Hook::place));
    return Stream.concat(places.map(ClientRules::dependsOnNames), forEveryServer.stream())
        .findFirst();
  }

  /**
   * Whether a rule tells some of the gateway's tools from others, and so could miss a shortened
   * name.
   */
  boolean dependOnGatewayNames() {
    return hooks.stream().anyMatch(hook -> mayRunFor(hook, ClientSetup.NAME))
        || words.stream()
            .anyMatch(
                word ->
                    word.isToolPattern
                        && !List.of("*").containsAll(before(word, ClientSetup.NAME)));
  }

  /** Whether the client has stored a login for this server. No credential is kept or shown. */
  boolean hasLogin(String server, String url) {
    for (Path file : files.logins()) {
      try {
        String text = TextFile.read(file, warning -> {}).text();
        if (text.contains(url)
            || text.contains('"' + server + '"')
            || text.contains('"' + server + '|')) {
          return true;
        }
      } catch (ConfigException unreadable) {
        return true;
      }
    }
    return false;
  }

  private List<String> before(Word pattern, String server) {
    return ToolNames.matchedBy(pattern.text, client, server, "");
  }

  private List<String> after(Word pattern, String server) {
    return ToolNames.matchedBy(pattern.text, client, ClientSetup.NAME, server + "__");
  }

  /** Whether the hook may run for one of the server's tools, whose names are unknown. */
  private boolean mayRunFor(Hook hook, String server) {
    try {
      Pattern names = Pattern.compile(hook.matcher);
      for (String prefix : ToolNames.prefixes(client, server)) {
        Matcher match = names.matcher(prefix);
        if (match.lookingAt() || match.hitEnd() || match.find()) {
          return true;
        }
      }
      return hook.matcher.startsWith("MCP"); // Cursor's hooks leave the server's name out.
    } catch (PatternSyntaxException e) {
      return true; // For example "*", which is no regex but matches every tool.
    }
  }

  private static String dependsOnNames(String place) {
    return "the rule at " + place + " may depend on its tools' names, which would change";
  }

  private void read(Path file) {
    String name = String.valueOf(file.getFileName());
    try {
      String text = TextFile.read(file, warning -> {}).text();
      if (name.equals("managed-mcp.json")) {
        againstOurEntry.add(file.toString());
      } else if (name.matches(".*\\.(md|sh|py|js|ts)")) {
        words.add(new Word(text, "", false, file.toString()));
        readFrontMatter(file, text);
      } else if (!text.isBlank()) {
        visit(ConfigParser.parse(file, text, warning -> {}), "");
      }
    } catch (ConfigException e) {
      forEveryServer.add(
          file + " may have a rule for it, and cannot be read (" + e.getMessage() + ")");
    }
  }

  /** Reads the YAML front matter of an agent's or a skill's Markdown file. */
  private void readFrontMatter(Path file, String text) {
    Matcher settings = Pattern.compile("(?s)(---\\R.*?)\\R---").matcher(text);
    try {
      if (settings.lookingAt()) {
        visit(
            ConfigParser.parse(file, ConfigParser.Format.YAML, settings.group(1), warning -> {}),
            "");
      }
    } catch (ConfigException notYaml) {
      // Clients tolerate invalid YAML here. The whole text is still searched for the server's name.
    }
  }

  private void visit(ConfigNode node, String keys) {
    String text = node.text();
    if (text != null && node.form() == ConfigNode.Form.STRING) {
      boolean isPattern = TOOL_PATTERNS.matcher(keys).matches();
      (isPattern ? Stream.of(text.split(",\\s*", -1)) : Stream.of(text))
          .forEach(each -> add(each, keys, isPattern, node));
    }
    noteListOfServers(node, keys);
    if (node.members() != null && noteHook(node, keys)) {
      node.all()
          .filter(each -> each.text() != null)
          .forEach(each -> add(each.text() + "", "hook", false, each));
      return;
    }
    node.itemsOrNone().forEach(item -> visit(item, keys));
    node.membersOrNone().forEach((key, value) -> visitMember(node, keys, key, value));
  }

  private void visitMember(ConfigNode parent, String keys, String key, ConfigNode value) {
    Path file = value.place().file();
    if (keys.isEmpty() && key.equals("projects")) {
      value.membersOrNone().values().forEach(project -> visit(project, "project"));
    } else if (key.equals("toolName") && !parent.textOf("mcpName").matches("\\*?")) {
      return; // This Gemini CLI policy is only for the server that mcpName names.
    } else if (keys.isEmpty() && key.equals("mcpServers") && value.items() != null) {
      return; // Continue's list holds only entries.
    } else if (isEntry(keys, key, value)) {
      // An entry of the same name elsewhere overrides or changes this server's entry.
      if (!file.equals(serverFile) || keys.contains("project.") || keys.contains("profiles.")) {
        add(key, keys, false, value);
      }
    } else if (!file.endsWith(".claude.json")
        || !keys.matches("(project)?")
        || RULE_IN_CLAUDE_STATE.matcher(key).matches()) {
      boolean isPattern =
          client == KnownClient.OPENCODE && keys.matches("(.*\\.)?(permission|tools)");
      add(key, keys, isPattern, value);
      visit(value, keys.isEmpty() ? key : keys + "." + key);
    }
  }

  private boolean isEntry(String keys, String key, ConfigNode value) {
    return value.members() != null
        && LIST_OF_SERVERS.matcher(keys).matches()
        && !(keys.equals("mcp") && key.equals("servers"));
  }

  private void add(String text, String keys, boolean isToolPattern, ConfigNode node) {
    if (RULE_SECTION.matcher(keys).find()) {
      words.add(new Word(text, keys, isToolPattern, placeOf(node)));
      if (text.equals(ClientSetup.NAME) && keys.matches("(?is).*(exclude|disabled|denied).*")) {
        againstOurEntry.add(placeOf(node));
      }
    }
  }

  /**
   * Records allow and deny lists of servers. They would apply to the gateway, not to its servers.
   */
  private void noteListOfServers(ConfigNode node, String keys) {
    boolean isAllowList =
        (ALLOW_LISTS.contains(keys)
                && !node.path().endsWith("]")
                && !(keys.equals("mcp.allowed") && node.itemsOrNone().isEmpty()))
            || (keys.equals("mcp_servers") && node.place().file().endsWith("requirements.toml"));
    if (isAllowList && !node.toJson().toString().contains(ClientSetup.NAME)) {
      againstOurEntry.add(placeOf(node));
    }
    if (isAllowList || keys.matches("deniedMcpServers\\.server(Command|Url)")) {
      forEveryServer.add("the list at " + placeOf(node) + " decides which servers may run");
    }
  }

  private boolean noteHook(ConfigNode node, String keys) {
    boolean isHook =
        keys.contains("hooks")
            && (node.get("command") != null
                || node.get("hooks") != null
                || node.get("type") != null)
            && TOOL_EVENT.matcher(keys + "." + node.textOf("event")).find();
    if (isHook) {
      hooks.add(new Hook(node.textOf("matcher"), placeOf(node)));
    }
    return isHook;
  }

  private static String placeOf(ConfigNode node) {
    return node.place().file() + ":" + node.place().line();
  }
}
