package io.mcpvisor.internal.transport.stdio;

import io.mcpvisor.internal.process.LoginShell;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Gives a server its secrets and its sandbox, which need the home. Each method blocks, and throws
 * with a cause for the user.
 */
public interface ServerGuard {
  /** The variable that holds the key to all secrets. No server inherits it. */
  String KEY_VARIABLE = "MCPVISOR_SECRET_KEY";

  /** Starts no server that needs a guard. */
  ServerGuard NONE =
      new ServerGuard() {
        @Override
        public String secret(String name) throws IOException {
          throw new IOException(
              "it needs a secret, and only the mcpvisor command has a store of secrets");
        }

        @Override
        public Launch confine(
            ServerDefinition server, Launch launch, Map<String, String> inherited, LoginShell shell)
            throws IOException {
          throw new IOException("it needs a sandbox, and only the mcpvisor command has one");
        }
      };

  /** A command whose first word is an absolute path, with all its variables. */
  record Launch(List<String> words, Map<String, String> variables, Path folder) {}

  String secret(String name) throws IOException;

  /** Sets what restarts the servers whose secrets have changed. */
  default void onChange(Consumer<Predicate<ServerDefinition>> restart) {}

  /**
   * Returns the launch that runs this one in the server's sandbox. {@code inherited} has the
   * variables before any filter.
   */
  Launch confine(
      ServerDefinition server, Launch launch, Map<String, String> inherited, LoginShell shell)
      throws IOException;
}
