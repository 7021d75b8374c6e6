package io.mcpvisor.internal.settings;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * All that makes one server what it is. Equal definitions can share a process.
 *
 * @param variables those that were expanded into it, whose names may mark their values as secret
 */
public record ServerDefinition(
    String name, Endpoint endpoint, Settings settings, Map<String, String> variables) {
  public static final String WORKSPACE_VARIABLE = "workspaceFolder";

  public ServerDefinition(String name, Endpoint endpoint, Settings settings) {
    this(name, endpoint, settings, Map.of());
  }

  public Scope scope() {
    return settings.get(Setting.SCOPE);
  }

  public ServerDefinition at(Endpoint other) {
    return new ServerDefinition(name, other, settings, variables);
  }

  /**
   * This server for one project folder. The path goes in as it is, and never splits an argument.
   */
  public ServerDefinition in(Path workspace) {
    if (!(endpoint instanceof Endpoint.Command command)) {
      return this;
    }
    UnaryOperator<String> fill =
        text -> text.replace("${" + WORKSPACE_VARIABLE + "}", workspace.toString());
    Map<String, String> env = new HashMap<>(command.env());
    env.replaceAll((variable, value) -> fill.apply(value));
    Path cwd = command.cwd() == null ? workspace : Path.of(fill.apply(command.cwd().toString()));
    return at(
        new Endpoint.Command(
            fill.apply(command.program()), command.args().stream().map(fill).toList(), env, cwd));
  }

  public boolean isRemote() {
    return endpoint instanceof Endpoint.Remote;
  }

  /** Changes when the server may have become another program, and gives away no secret. */
  public String fingerprint() {
    return Text.sha256(endpoint.toString());
  }
}
