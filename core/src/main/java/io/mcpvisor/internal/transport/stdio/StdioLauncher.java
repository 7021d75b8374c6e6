package io.mcpvisor.internal.transport.stdio;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.buffer.MemoryBudgets;
import io.mcpvisor.internal.os.DescriptorBudget;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.process.ChildEnvironment;
import io.mcpvisor.internal.process.CommandResolver;
import io.mcpvisor.internal.process.ContainerCleanup;
import io.mcpvisor.internal.process.LoginShell;
import io.mcpvisor.internal.process.ProcessTree;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts servers as processes. Thread-safe. */
public final class StdioLauncher implements Transport.Launcher, AutoCloseable {
  private final ProcessTrees trees;
  private final Map<String, String> environment;
  private final MemoryBudgets memory;
  private final ServerGuard guard;

  /** An empty folder, for servers that have no {@code cwd} once our own folder is deleted. */
  @GuardedBy("this")
  private @Nullable Path emptyFolder;

  public StdioLauncher(
      ProcessTrees trees,
      Map<String, String> environment,
      MemoryBudgets memory,
      ServerGuard guard) {
    this.guard = guard;
    this.trees = trees;
    this.environment = environment;
    this.memory = memory;
  }

  /**
   * Returns a launcher whose servers inherit {@code other}. Closing this launcher closes that one
   * too.
   */
  public Transport.Launcher inheriting(Map<String, String> other) {
    return new StdioLauncher(trees, Platform.variables(other), memory, guard);
  }

  /** Returns the variables that this launcher's servers inherit. */
  public Map<String, String> environment() {
    return environment;
  }

  @Override
  public Transport launch(ServerDefinition server, Transport.Listener events) {
    StdioTransport transport =
        new StdioTransport(server, this, new SecretMasker(server, environment), memory, events);
    transport.begin();
    return transport;
  }

  @Override
  public void close() {
    trees.close();
  }

  /**
   * Starts a server's process. Blocks. An exception tells the user the cause and what to do. {@code
   * secrets} gets each value from the store, for masking.
   */
  ProcessTree spawn(ServerDefinition server, Consumer<String> secrets) throws IOException {
    try {
      ProcessBuilder command = command(server, secrets);
      return DescriptorBudget.OF_PROCESS.startServer(
          () ->
              server.settings().get(Setting.KEEP_CHILDREN)
                  ? trees.start(command, true)
                  : ContainerCleanup.startWithin(trees, command));
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "its command or environment has text that the system refuses: " + e.getMessage(), e);
    }
  }

  private ProcessBuilder command(ServerDefinition server, Consumer<String> secrets)
      throws IOException {
    Endpoint.Command command = (Endpoint.Command) server.endpoint();
    Path folder = command.cwd() == null ? defaultFolder() : command.cwd().toAbsolutePath();
    if (!Files.isDirectory(folder)) {
      throw new IOException(
          "its working folder " + folder + " does not exist. Create it, or correct \"cwd\".");
    }
    Map<String, String> wanted = InheritedVariables.of(server.settings(), environment);
    wanted.remove(ServerGuard.KEY_VARIABLE);
    wanted.putAll(command.env());
    for (Map.Entry<String, String> variable : command.secrets().entrySet()) {
      String value = guard.secret(variable.getValue());
      secrets.accept(value);
      wanted.put(variable.getKey(), value);
    }

    List<String> words = new ArrayList<>(command.args());
    boolean pathIsChosen =
        command.env().containsKey("PATH") || InheritedVariables.deniesPath(server.settings());
    LoginShell shell = pathIsChosen ? LoginShell.NONE : LoginShell.of(environment, trees);
    words.add(0, CommandResolver.resolve(command.program(), wanted, folder, shell).toString());
    ServerGuard.Launch launch = new ServerGuard.Launch(words, wanted, folder);
    if (command.sandbox() != null) {
      launch = guard.confine(server, launch, environment, LoginShell.of(environment, trees));
    }
    return ChildEnvironment.of(launch.words(), launch.variables()).directory(folder.toFile());
  }

  /** The empty folder is not the user's home, since "." in an argument would then grant that. */
  private synchronized Path defaultFolder() throws IOException {
    Path own = Path.of("").toAbsolutePath();
    if (Files.isDirectory(own)) {
      return own;
    }
    if (emptyFolder == null || !Files.isDirectory(emptyFolder)) {
      emptyFolder = Files.createTempDirectory("mcpvisor-cwd");
      emptyFolder.toFile().deleteOnExit();
    }
    return emptyFolder;
  }
}
