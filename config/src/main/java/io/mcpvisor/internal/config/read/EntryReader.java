package io.mcpvisor.internal.config.read;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.config.dialect.ClientVariables;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.dialect.UnsetVariables;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.InvisibleCharacters;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Sandbox;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.settings.WorkspaceSubstitution;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one server's entry, in mcpvisor's keys. An error in it makes only that server invalid. */
final class EntryReader {

  private final VariableExpander variables;
  private final SettingsReader settingsReader;
  private final Consumer<String> warnings;

  EntryReader(VariableExpander variables, Consumer<String> warnings) {
    this.variables = variables;
    this.settingsReader = new SettingsReader(variables, warnings);
    this.warnings = warnings;
  }

  ServerDefinition read(String name, ConfigNode entry) {
    Settings settings = Settings.DEFAULTS;
    Endpoint endpoint;
    try {
      checkForInvisibleCharacters(entry);
      entry.object("{\"command\": \"npx\", \"args\": [\"-y\", \"some-server\"]}");
      refuseScripts(entry.get("disabled"));
      // Read these first, so that an invalid server still has its tags, and is still disabled or
      // optional.
      boolean isOff = UnknownKeys.confining(entry).isPresent() || settingsReader.isDisabled(entry);
      settings = settings.with(Setting.DISABLED, isOff);
      settings = settingsReader.read(entry, List.of(Setting.TAGS, Setting.OPTIONAL), settings);
      refuseScripts(entry);
      UnknownKeys.reportInEntry(entry, warnings);
      settings =
          settingsReader.read(entry, Setting.OF_A_SERVER, settings).with(Setting.DISABLED, isOff);
      if (name.isBlank() || !Text.printable(name).equals(name)) {
        throw entry.wrong("needs a name that can be shown and typed. Rename it.");
      }
      if (settings.get(Setting.SCOPE) != Scope.SHARED) {
        variables.keep(WorkspaceSubstitution.VARIABLES);
      }
      Sandbox sandbox =
          RemoteEntry.describes(entry)
              ? null
              : new SandboxReader(variables, settingsReader).read(entry);
      // Set after the settings are read, so that an unset variable never empties a restriction.
      variables.whenUnset(UnsetVariables.of(entry), warnings);
      endpoint =
          RemoteEntry.describes(entry)
              ? new RemoteEntry(variables).read(entry)
              : command(entry, sandbox);
    } catch (ConfigException e) {
      endpoint = new Endpoint.Invalid(e.getMessage());
    }
    return new ServerDefinition(name, endpoint, settings, variables.used());
  }

  /** Throws for scripts and unresolved templates. Passing them on as text would hide the error. */
  private static void refuseScripts(@Nullable ConfigNode value) throws ConfigException {
    for (ConfigNode node : value == null ? List.<ConfigNode>of() : value.all().toList()) {
      if (node.form() == ConfigNode.Form.SCRIPT) {
        throw node.wrong(
            "is JavaScript, which mcpvisor never runs. Write a plain value, or !!js process.env.NAME.");
      } else if (node.path().startsWith("mcpTemplates.")
          && String.valueOf(node.text()).contains("{{")) {
        throw node.wrong(
            "has a template that mcpvisor cannot fill in. Use {{project.path}}, {{project.name}}, {{user.username}}, {{user.home}} or a variable.");
      }
      ClientVariables.refuseUnresolved(node);
    }
  }

  /** An invisible character makes a key unknown, which could silently drop a restriction. */
  private void checkForInvisibleCharacters(ConfigNode entry) throws ConfigException {
    for (ConfigNode node : entry.all().toList()) {
      String text = String.valueOf(node.text());
      boolean isAddress = node.path().endsWith(".command") || node.path().endsWith(".url");
      (isAddress ? InvisibleCharacters.first(text) : InvisibleCharacters.outOfPlace(text))
          .ifPresent(
              name ->
                  warnings.accept(node.says("has " + name + ". Delete it unless it is meant.")));
    }
    for (Map.Entry<String, ConfigNode> member : entry.membersOrNone().entrySet()) {
      String visible = InvisibleCharacters.removedFrom(member.getKey());
      if (!visible.equals(member.getKey()) && UnknownKeys.isKnown(visible.strip())) {
        throw member
            .getValue()
            .wrong(
                "is not the key "
                    + Text.quoted(visible)
                    + "."
                    + InvisibleCharacters.hint(member.getKey()));
      }
    }
  }

  private Endpoint command(ConfigNode entry, @Nullable Sandbox sandbox) throws ConfigException {
    ConfigNode command = entry.get("command");
    if (command == null) {
      throw entry.wrong(
          "has no \"command\". Add the program to run, such as \"command\": \"npx\", or a remote server's \"url\".");
    }
    VariableExpander.refuseSecret(command);
    String program =
        variables.home(
            variables.expand(command, "\"npx\", with its arguments in \"args\"").strip());
    if (program.isEmpty()) {
      throw command.wrong("is empty. Name the program to run.");
    }
    Map<String, String> env =
        Platform.variables(variables.readFile(entry.get("envFile"), warnings));
    env.putAll(environment(entry.get("env")));
    // A script expands the entry's variables and PWD itself. The gateway's values would be wrong.
    Set<String> ofTheScript = new HashSet<>(env.keySet());
    ofTheScript.add("PWD");
    List<String> args = new ArrayList<>();
    ConfigNode list = entry.get("args");
    for (ConfigNode arg :
        list == null ? List.<ConfigNode>of() : list.list("[\"-y\", \"some-server\"]")) {
      VariableExpander.refuseSecret(arg);
      boolean isScript =
          !args.isEmpty()
              && WorkspaceSubstitution.announcesScript(program, args.get(args.size() - 1));
      args.add(variables.expandArgument(arg, isScript ? ofTheScript : Set.of(), warnings));
    }
    return new Endpoint.Command(
        program, args, env, variables.path(entry.get("cwd")), sandbox, Map.of());
  }

  private Map<String, String> environment(@Nullable ConfigNode env) throws ConfigException {
    Map<String, String> values = new HashMap<>();
    if (env == null) {
      return values;
    }
    for (Map.Entry<String, ConfigNode> variable :
        env.object("{\"API_KEY\": \"${API_KEY}\"}").entrySet()) {
      if (variable.getKey().isEmpty() || variable.getKey().contains("=")) {
        throw env.wrong(
            "has a name that is empty or holds \"=\". Write each as \"NAME\": \"value\".");
      } else if (variable.getValue().form() == ConfigNode.Form.OMITTED) {
        values.put(variable.getKey(), "");
      } else if (!variables.isAbsent(variable.getValue())) {
        values.put(variable.getKey(), variables.expand(variable.getValue(), "\"text\""));
      }
    }
    return values;
  }
}
