package io.mcpvisor.internal.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.os.PrivateFiles;
import io.mcpvisor.internal.process.CommandResolver;
import io.mcpvisor.internal.process.LoginShell;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Sandbox;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Puts {@code sandbox.mjs} before a server's command. That script runs outside the sandbox, so it
 * must not get the server's variables under their own names: one such as NODE_OPTIONS may name a
 * file that the server can write.
 */
record SandboxLaunch(SandboxPolicy policy, Map<String, String> inherited, LoginShell shell) {
  private static final String INSTALL = "npm install -g @anthropic-ai/sandbox-runtime";

  /** The script uses these itself, and gives the server the address of its own proxy. */
  private static final Pattern PROXY = Pattern.compile("(?i)(https?|all|no)_proxy");

  ServerGuard.Launch of(ServerDefinition server, ServerGuard.Launch launch) throws IOException {
    if (Platform.isWindows()) {
      throw new IOException(
          "it asks for a sandbox, which mcpvisor has only on Linux and macOS. Use WSL 2, or remove the sandbox");
    }
    Map<String, String> outer = new HashMap<>(inherited);
    outer
        .keySet()
        .removeIf(
            name ->
                !name.matches("PATH|HOME|TMPDIR|LANG|LC_\\w+") && !PROXY.matcher(name).matches());
    Path library = findLibrary(outer);
    Path node = CommandResolver.resolve("node", outer, Path.of("/"), shell);
    Path own = ownFolder(server, launch);
    Sandbox sandbox = requireNonNull(((Endpoint.Command) server.endpoint()).sandbox());
    List<Path> programs =
        Stream.concat(Stream.of(node, library), OwnProgram.folders(inherited)).toList();

    Map<String, String> inner = new HashMap<>(launch.variables());
    inner.keySet().stream()
        .filter(name -> PROXY.matcher(name).matches())
        .toList()
        .forEach(name -> outer.put(name, inner.remove(name)));
    // A cache that is shared with servers outside the sandbox would let this one change their code.
    inner.keySet().removeIf(name -> name.equalsIgnoreCase("npm_config_cache"));
    inner.putAll(
        Map.of(
            "TMPDIR",
            own + "/tmp",
            "XDG_CACHE_HOME",
            own + "/cache",
            "npm_config_cache",
            own + "/npm",
            "UV_CACHE_DIR",
            own + "/uv",
            "UV_TOOL_DIR",
            own + "/uv-tools",
            "NODE_USE_ENV_PROXY",
            "1"));
    outer.put(
        "MCPVISOR_SANDBOX",
        policy
            .of(sandbox, launch.folder(), own, programs)
            .with("library", library.toString())
            .with("command", launch.words())
            .toString());
    outer.put("MCPVISOR_SANDBOX_VARIABLES", Json.of(inner).toString());
    return new ServerGuard.Launch(
        List.of(node.toString(), "--input-type=module", "-e", script()), outer, launch.folder());
  }

  /** Returns the folder of the package that has the command srt. */
  private Path findLibrary(Map<String, String> outer) throws IOException {
    outer.putIfAbsent("PATH", "/usr/bin:/bin");
    try {
      Path cli = CommandResolver.resolve("srt", outer, Path.of("/"), shell).toRealPath();
      if (cli.endsWith("sandbox-runtime/dist/cli.js")) {
        return cli.resolve("../..").normalize();
      }
    } catch (IOException notFound) {
      // The error below has the cure.
    }
    throw new IOException(
        "it asks for a sandbox, and the command srt of sandbox-runtime was not found. Run: "
            + INSTALL);
  }

  private Path ownFolder(ServerDefinition server, ServerGuard.Launch launch) throws IOException {
    String key =
        Text.sha256(Json.of(List.of(server.name(), launch.words())).toString()).substring(0, 16);
    Path own = UserFolders.cache(inherited).resolve("sandboxes").resolve(key);
    PrivateFiles.createFolder(own.resolve("tmp"));
    return own;
  }

  private static String script() throws IOException {
    try (InputStream in = requireNonNull(SandboxLaunch.class.getResourceAsStream("sandbox.mjs"))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
