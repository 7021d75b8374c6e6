package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SandboxKeys;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides whether an entry may move from its client to the gateway. It may only if it will work,
 * and be allowed, exactly as before. Each reason is a clause about the server.
 */
record StayReasons(KnownClient client, ClientRules rules, ConfigReader reader) {
  private static final Set<KnownClient> WITHOUT_ROOTS =
      Set.of(KnownClient.CLAUDE_DESKTOP, KnownClient.CODEX);
  private static final Set<KnownClient> WITHOUT_VARIABLES =
      Set.of(KnownClient.CLAUDE_DESKTOP, KnownClient.CODEX, KnownClient.KIMI_CODE, KnownClient.ZED);
  private static final Set<KnownClient> WITH_BARE_VARIABLES =
      Set.of(KnownClient.COPILOT, KnownClient.GEMINI, KnownClient.QWEN);

  /**
   * Returns a reason if the client restricts or approves this server. The client must then not
   * reach the same program through the gateway either.
   */
  Optional<String> guarded(ClientEntry entry) {
    if (entry.isOff()) {
      return UnknownKeys.confining(entry.node())
          .map(key -> Text.quoted(key) + " has the client confine it")
          .or(() -> Optional.of("it is off in " + client.title()));
    }
    Path file = entry.written().place().file();
    return UnknownKeys.foreign(entry.node()).stream()
        .findFirst()
        .map(key -> "its key " + Text.quoted(key) + " would have no effect behind the gateway")
        .or(
            () ->
                when(
                    SandboxKeys.isWanted(entry.node()),
                    "the client confines it in a sandbox of its own"))
        .or(() -> when(!file.equals(reader.file()), "it is in another file, " + file))
        .or(() -> rules.naming(entry.name()));
  }

  /**
   * Returns a reason if the server would behave differently in the gateway, however it is set up
   * there.
   */
  Optional<String> tiedToClient(ClientEntry entry, boolean hasLeft) {
    ConfigNode node = entry.node();
    return rules
        .blockingOurEntry()
        .map(place -> "the setting at " + place + " keeps the gateway's entry from being loaded")
        .or(() -> rules.affecting(entry.name(), hasLeft))
        .or(() -> when(node.path().startsWith("projects."), "it belongs to one project"))
        .or(() -> ServerNeeds.folder(node))
        .or(() -> ServerNeeds.state(node))
        .or(
            () ->
                when(
                    ServerNeeds.prefersRoots(node) && !WITHOUT_ROOTS.contains(client),
                    "it takes its folders from the client's roots"))
        .or(() -> when(hasTimeout(entry), "the client applies its timeout by its name"))
        .or(() -> variables(entry));
  }

  /**
   * Returns a reason if the gateway's server with the same command or URL cannot replace this
   * entry.
   */
  Optional<String> unlike(ServerDefinition served, ClientEntry entry) {
    boolean hasSameTools =
        Stream.of(Setting.ENABLED_TOOLS, Setting.DISABLED_TOOLS)
            .allMatch(
                list ->
                    Set.copyOf(served.settings().get(list))
                        .equals(Set.copyOf(entry.definition().settings().get(list))));
    return when(served.settings().get(Setting.DISABLED), "it is disabled in the gateway")
        .or(() -> when(!hasSameTools, "the gateway has other lists of tools for it"))
        .or(
            () ->
                when(
                    inheritsOtherVariables(served, entry),
                    "the gateway's entry for it is from another client, and inherits other variables than "
                        + client.title()
                        + " passes on"))
        .or(() -> when(served.needsWorkspace(), "the gateway needs a project folder for it"));
  }

  /**
   * Checks only imported servers. For one that was added by hand, the user chose what it inherits.
   */
  private boolean inheritsOtherVariables(ServerDefinition served, ClientEntry entry) {
    Settings own = entry.definition().settings();
    boolean setsItsOwn = own.has(Setting.INHERIT_PARENT_ENV) || own.has(Setting.ENV_FILTER);
    return !served.isRemote()
        && served.settings().get(Setting.TAGS).contains(ImportPlan.TAG)
        && !(setsItsOwn
            ? VariableLimits.areSame(served.settings(), own)
            : VariableLimits.areAsImported(served.settings(), client));
  }

  /**
   * Whether the user set a timeout. Cline and Roo Code write their default of 60 s into every
   * entry.
   */
  private boolean hasTimeout(ClientEntry entry) {
    var settings = entry.definition().settings();
    boolean isDefault =
        (client == KnownClient.CLINE || client == KnownClient.ROO)
            && settings.get(Setting.CALL_TIMEOUT).equals(Duration.ofSeconds(60));
    return settings.has(Setting.START_TIMEOUT)
        || (settings.has(Setting.CALL_TIMEOUT) && !isDefault);
  }

  private Optional<String> variables(ClientEntry entry) {
    String written = entry.written().toJson().toString();
    List<String> inherited = ServerNeeds.inheritedVariables(entry.node());
    if (written.contains("${input:")) {
      return Optional.of("the client asks you for one of its values");
    } else if (reader.hasUnsetVariable(entry.node())) {
      return Optional.of("it uses a variable that is not set here, and that the client may have");
    } else if (entry.definition().endpoint() instanceof Endpoint.Invalid invalid) {
      return Optional.of("mcpvisor cannot use its entry (" + invalid.problem() + ")");
    } else if (client != KnownClient.VSCODE
        && ServerNeeds.words(entry.node()).stream()
            .skip(1)
            .anyMatch(word -> word.matches("~([/\\\\].*)?"))) {
      return Optional.of(
          "the gateway would expand the ~ in its arguments, which the client may not");
    } else if (!inherited.isEmpty()) {
      return Optional.of("it takes " + inherited.get(0) + " from the client's variables");
    }
    return entry.definition().variables().keySet().stream()
        .filter(
            name ->
                (written.contains("$" + name) && !WITH_BARE_VARIABLES.contains(client))
                    || (written.contains("${" + name) && WITHOUT_VARIABLES.contains(client)))
        .findFirst()
        .map(name -> "the gateway would expand $" + name + ", which the client passes on as text");
  }

  private static Optional<String> when(boolean holds, String reason) {
    return holds ? Optional.of(reason) : Optional.empty();
  }
}
