package io.mcpvisor.internal.cli.command.attach;

import io.mcpvisor.internal.attach.AttachRequest;
import io.mcpvisor.internal.attach.AttachRequest.Field;
import io.mcpvisor.internal.attach.Confinement;
import io.mcpvisor.internal.attach.GatewayConnection;
import io.mcpvisor.internal.cli.control.DetachedGateway;
import io.mcpvisor.internal.cli.control.ExistingGateway;
import io.mcpvisor.internal.cli.control.ExternalCommands;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.gateway.DefaultRules;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.process.ProcessQueries;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.RestartMarker;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Makes sure that a gateway runs on an entry's home, and accepts attached entries. */
public final class GatewayStarter {
  /** How long to wait for a gateway to finish starting or stopping. */
  public static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

  /** A killed gateway holds the home's lock for a moment after its port has closed. */
  private static final Duration LONGEST_REFUSAL = Duration.ofSeconds(2);

  private static final long POLL_MILLIS = 10;

  /** The gateway runs the system's tools, and not those on some client's PATH. */
  private static final String SYSTEM_PATH =
      "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin:/run/current-system/sw/bin";

  /**
   * The only variables that the gateway takes from the entry. Most name user and system folders.
   */
  private static final List<String> FOLDER_VARIABLES =
      List.of(
          "HOME",
          "USERPROFILE",
          "APPDATA",
          "LOCALAPPDATA",
          "SystemRoot",
          "ComSpec",
          "TEMP",
          "USERDOMAIN",
          "MCPVISOR_SHARED",
          ServerGuard.KEY_VARIABLE,
          "MCPVISOR_JAVA_OPTS");

  private final AttachRequest entry;
  private final Home home;
  private final ExistingGateway existing;

  GatewayStarter(AttachRequest entry, Consumer<String> remarks) {
    this.entry = entry;
    this.home = new Home(Path.of(entry.get(Field.HOME)).toAbsolutePath().normalize());
    this.existing = new ExistingGateway(home, remarks);
  }

  /** Blocks until a gateway accepts entries. If none can, returns the reason for the user. */
  Optional<String> ensureRunning() {
    try {
      Optional<String> refusal = Confinement.fromParent(entry).or(this::foreignOwner);
      if (refusal.isPresent()) {
        return refusal;
      }
      while (true) {
        // The start lock is not held here, because the next gateway of a restart needs it.
        existing.awaitRestart();
        existing.killIfDeaf();
        try (FileChannel startLock = home.awaitTurnToStart(LONGEST_WAIT)) {
          if (awaitGateway()) {
            return Optional.empty();
          }
        }
      }
    } catch (IOException e) {
      return Optional.of(
          "no gateway could be reached or started on the home "
              + home.folder()
              + ": "
              + Text.reason(e).replaceFirst("\\.$", ""));
    }
  }

  /** Returns true when a gateway accepts entries, or false if a restart has begun. */
  private boolean awaitGateway() throws IOException {
    Process started = null;
    long end = System.nanoTime() + LONGEST_WAIT.toNanos();
    long refusedSince = System.nanoTime();
    for (; System.nanoTime() < end; DaemonThreads.pause(POLL_MILLIS)) {
      boolean isTaken = home.isTaken();
      if (started == null && new RestartMarker(home).isSet()) {
        return false;
      }
      try {
        if (isTaken && acceptsConnections(home)) {
          return true;
        }
        refusedSince = System.nanoTime();
      } catch (SocketException | SocketTimeoutException e) {
        // On a busy machine, a gateway that is starting may not answer in time.
        if (started == null && System.nanoTime() - refusedSince > LONGEST_REFUSAL.toNanos()) {
          throw e;
        }
      } catch (IOException e) {
        // Until our gateway has written its file, the file of a dead one may name any program's
        // port.
        if (started == null) {
          throw e;
        }
      }
      if (started != null && !started.isAlive()) {
        throw new IOException(ExternalCommands.outputOf(started));
      } else if (started == null && !isTaken) {
        started = start();
      }
    }
    throw new IOException("it did not answer in " + Units.duration(LONGEST_WAIT));
  }

  /** Whether the gateway accepts connections. It does not while it starts or stops. */
  static boolean acceptsConnections(Home home) throws IOException {
    Json published;
    try {
      published = home.address().read();
    } catch (IOException damaged) {
      return false; // A starting gateway moves a damaged file aside.
    }
    GatewayInfoFile.Attach address = GatewayInfoFile.Attach.of(published);
    if (address == null) {
      // A second reading could find the file of a gateway that has only just started.
      if (GatewayInfoFile.ofRunningGateway(home, published) != null) {
        throw new IOException(
            "the one that runs is of an older release. To end it, run: mcpvisor stop");
      }
      return false;
    }
    try (Socket probe = GatewayConnection.open(address)) {
      return true;
    } catch (GatewayConnection.StoppingException e) {
      return false;
    }
  }

  private Process start() throws IOException {
    Path config = DefaultRules.fileOf(home, entry.environment());
    Process gateway =
        ProcessTrees.startDetached(
            DetachedGateway.builder(
                    gatewayEnvironment(), List.of(AttachGatewayCommand.NAME, config.toString()))
                .directory(home.workFolder().toFile()));
    gateway.getOutputStream().close();
    return gateway;
  }

  private Map<String, String> gatewayEnvironment() {
    Map<String, String> client = entry.environment();
    Map<String, String> variables = Platform.variables(Map.of());
    FOLDER_VARIABLES.stream()
        .filter(client::containsKey)
        .forEach(name -> variables.put(name, client.get(name)));
    variables.put("MCPVISOR_HOME", home.folder().toString());
    variables.put("LC_ALL", "C.UTF-8");
    variables.put("JAVA_HOME", System.getProperty("java.home"));
    String system = variables.getOrDefault("SystemRoot", "") + "\\System32";
    variables.put(
        "PATH",
        Platform.isWindows() ? system + ";" + system + "\\WindowsPowerShell\\v1.0" : SYSTEM_PATH);
    // Desktop notifications find the session's bus there.
    String runtime = client.getOrDefault("XDG_RUNTIME_DIR", "");
    if (runtime.matches("/run/user/\\d+")) {
      variables.put("XDG_RUNTIME_DIR", runtime);
    }
    return variables;
  }

  /**
   * Returns a reason if another user owns the home. Root would leave files that the owner cannot
   * use.
   */
  private Optional<String> foreignOwner() {
    try {
      String owner = Files.getOwner(home.folder()).getName();
      return ProcessQueries.info(ProcessHandle.current(), ProcessHandle.Info::user)
          .filter(user -> !Platform.isWindows() && !user.equals(owner))
          .map(user -> "the home " + home.folder() + " belongs to another user");
    } catch (IOException noHomeYet) {
      return Optional.empty();
    }
  }
}
