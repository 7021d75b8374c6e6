package io.mcpvisor.internal.config;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one server's entry. What is wrong in it makes that server invalid, and no other. */
final class EntryReader {
  private static final List<String> ENDPOINT_KEYS =
      List.of(
          "type",
          "transport",
          "command",
          "args",
          "env",
          "cwd",
          "url",
          "serverUrl",
          "httpUrl",
          "headers",
          "caFile");

  private final Variables variables;
  private final SettingsReader settingsReader;
  private final Consumer<String> warnings;

  EntryReader(Map<String, String> environment, Consumer<String> warnings) {
    this.variables = new Variables(environment);
    this.settingsReader = new SettingsReader(variables, warnings);
    this.warnings = warnings;
  }

  ServerDefinition read(String name, Node entry, Settings defaults) {
    Settings settings = defaults;
    Endpoint endpoint;
    try {
      entry.object("{\"command\": \"npx\", \"args\": [\"-y\", \"some-server\"]}");
      settings =
          settings.with(
              Setting.DISABLED, settingsReader.isDisabled(entry, defaults.get(Setting.DISABLED)));
      List<String> keys = new ArrayList<>(ENDPOINT_KEYS);
      keys.addAll(SettingsReader.keys(Setting.OF_A_SERVER));
      UnknownKeys.report(entry, keys, warnings);
      settings = settingsReader.read(entry, Setting.OF_A_SERVER, settings);
      if (name.isBlank() || !Text.printable(name).equals(name)) {
        throw entry.wrong("needs a name that can be shown and typed. Rename it.");
      }
      if (settings.get(Setting.SCOPE) != Scope.SHARED) {
        variables.keep(ServerDefinition.WORKSPACE_VARIABLE);
      }
      endpoint =
          RemoteEntry.describes(entry) ? new RemoteEntry(variables).read(entry) : command(entry);
    } catch (ConfigException e) {
      endpoint = new Endpoint.Invalid(e.getMessage());
    }
    return new ServerDefinition(name, endpoint, settings, variables.used());
  }

  private Endpoint command(Node entry) throws ConfigException {
    Node command = entry.get("command");
    if (command == null) {
      throw entry.wrong(
          "has no \"command\". Add the program to run, such as \"command\": \"npx\", or a remote server's \"url\".");
    }
    String program =
        variables.home(
            variables.expand(command, "\"npx\", with its arguments in \"args\"").strip());
    if (program.isEmpty()) {
      throw command.wrong("is empty. Name the program to run.");
    }
    Map<String, String> env = environment(entry.get("env"));
    // A script will run with the entry's variables and in its folder, which ours would overrule.
    Set<String> ofTheScript = new HashSet<>(env.keySet());
    ofTheScript.add("PWD");
    List<String> args = new ArrayList<>();
    Node list = entry.get("args");
    for (Node arg : list == null ? List.<Node>of() : list.list("[\"-y\", \"some-server\"]")) {
      boolean isScript = !args.isEmpty() && args.get(args.size() - 1).matches("-[a-z]?c");
      args.add(variables.expandArgument(arg, isScript ? ofTheScript : Set.of(), warnings));
    }
    return new Endpoint.Command(program, args, env, variables.path(entry.get("cwd")));
  }

  private Map<String, String> environment(@Nullable Node env) throws ConfigException {
    Map<String, String> values = new HashMap<>();
    if (env == null || List.of().equals(env.items())) {
      return values;
    }
    for (Map.Entry<String, Node> variable :
        env.object("{\"API_KEY\": \"${API_KEY}\"}").entrySet()) {
      Node value = variable.getValue();
      if (variable.getKey().isEmpty() || variable.getKey().contains("=")) {
        throw env.wrong(
            "has a name that is empty or holds \"=\". Write each as \"NAME\": \"value\".");
      } else if (!value.isNull()) {
        values.put(variable.getKey(), variables.expand(value, "\"text\""));
      }
    }
    return values;
  }
}
