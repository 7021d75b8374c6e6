package io.mcpvisor.internal.rule;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.NamePatterns;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One rule. An empty list of patterns matches any name.
 *
 * @param place where it is written, for messages; two rules that differ only in this {@link
 *     #meansSameAs mean the same}
 * @param annotations the value that each named hint must have
 * @param arguments an object in the shape of a call's arguments; see {@link ArgumentMatcher}
 * @param elicit whether the client's user may answer, through an elicitation
 * @param problem why the rule cannot be read, or null. Such a rule denies all that its readable
 *     part matches.
 */
public record Rule(
    String place,
    Action action,
    List<String> servers,
    List<String> tools,
    List<String> clients,
    Map<String, Boolean> annotations,
    Json arguments,
    boolean elicit,
    @Nullable String problem) {

  /** The hints, with the value that the protocol assumes if a tool leaves one out. */
  public static final Map<String, Boolean> HINTS =
      Map.of(
          "readOnlyHint",
          false,
          "destructiveHint",
          true,
          "idempotentHint",
          false,
          "openWorldHint",
          true);

  public static Rule unreadable(String problem, List<String> servers, List<String> tools) {
    return denying(servers, tools, problem);
  }

  public static Rule denying(List<String> servers, List<String> tools) {
    return denying(servers, tools, null);
  }

  private static Rule denying(List<String> servers, List<String> tools, @Nullable String problem) {
    return new Rule(
        "", Action.DENY, servers, tools, List.of(), Map.of(), Json.EMPTY_OBJECT, false, problem);
  }

  public boolean meansSameAs(Rule other) {
    return toJson().equals(other.toJson());
  }

  /** Returns the rule as a config would have it. */
  public Json toJson() {
    return Json.EMPTY_OBJECT
        .with("server", written(servers))
        .with("tool", written(tools))
        .with("client", written(clients))
        .with("annotations", annotations.isEmpty() ? null : new TreeMap<>(annotations))
        .with("arguments", readsArguments() ? arguments : null)
        .with("action", action.toString())
        .with("elicit", elicit ? true : null);
  }

  public boolean surelyMatches(ToolUse call) {
    return match(call) == Match.YES;
  }

  boolean readsArguments() {
    return !arguments.fields().isEmpty();
  }

  boolean readsDefinition() {
    return !annotations.isEmpty() || readsArguments();
  }

  /** Returns whether the rule may be meant for this server. */
  public boolean covers(String server) {
    return matchServer(server) != Match.NO;
  }

  Match match(ToolUse call) {
    Match match = matchAnyArguments(call);
    return match == Match.NO || !readsArguments()
        ? match
        : match.and(
            ArgumentMatcher.match(
                arguments,
                call.arguments(),
                ArgumentSchema.of(call.definition().get("inputSchema"))));
  }

  /** Evaluates every condition but that on the arguments. */
  Match matchAnyArguments(ToolUse call) {
    Match server = matchServer(call.server());
    return server == Match.NO
        ? server
        : server
            .and(matchTool(call))
            .and(matchClient(call))
            .and(matchAnnotations(call.definition()));
  }

  private Match matchServer(String server) {
    if (servers.isEmpty() || NamePatterns.anyMatches(servers, server)) {
      return Match.YES;
    }
    // One client's entry may be "GitHub", and another's "github".
    return NamePatterns.anyMatches(
            servers.stream().map(Rule::lowerCase).toList(), lowerCase(server))
        ? Match.PERHAPS
        : Match.NO;
  }

  private Match matchTool(ToolUse call) {
    if (tools.isEmpty() || NamePatterns.anyNamesTool(tools, call.server(), call.tool())) {
      return Match.YES;
    }
    // A lenient server would accept another spelling of a name that it does not list.
    UnaryOperator<String> spelling =
        call.definition().isMissing() ? Rule::loosely : Rule::lowerCase;
    boolean resembles =
        NamePatterns.anyNamesTool(
            tools.stream().map(spelling).toList(),
            spelling.apply(call.server()),
            spelling.apply(call.tool()));
    return resembles || NamePatterns.anyMayNameTool(tools, call.server(), call.tool())
        ? Match.PERHAPS
        : Match.NO;
  }

  private Match matchClient(ToolUse call) {
    if (clients.isEmpty()
        || (!call.token().isEmpty() && NamePatterns.anyMatches(clients, call.token()))) {
      return Match.YES;
    }
    return NamePatterns.anyMatches(clients, call.client()) ? Match.PERHAPS : Match.NO;
  }

  private Match matchAnnotations(Json definition) {
    if (annotations.isEmpty()) {
      return Match.YES;
    }
    boolean holds =
        definition.isMissing()
            || annotations.entrySet().stream()
                .allMatch(
                    wanted ->
                        hint(definition.get("annotations"), wanted.getKey()) == wanted.getValue());
    return holds ? Match.PERHAPS : Match.NO;
  }

  private static boolean hint(Json annotations, String name) {
    if (annotations.has(name)) {
      return annotations.get(name).isTrue();
    }
    boolean onlyReads = annotations.get("readOnlyHint").isTrue();
    return HINTS.getOrDefault(name, false) && !(onlyReads && name.equals("destructiveHint"));
  }

  private static String loosely(String name) {
    return lowerCase(name.strip()).replace('-', '_');
  }

  private static String lowerCase(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  private static @Nullable Object written(List<String> patterns) {
    return patterns.size() > 1 ? patterns : patterns.stream().findFirst().orElse(null);
  }
}
