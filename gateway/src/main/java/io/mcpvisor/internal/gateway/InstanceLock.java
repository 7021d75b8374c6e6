package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.auth.AdminCredentials;
import io.mcpvisor.internal.http.Tls;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The home's lock and the bound sockets. A gateway takes both before it starts any server. */
record InstanceLock(Home home, HomeLock lock, List<BoundSocket> sockets) implements AutoCloseable {
  /**
   * Takes the home and the port. {@code makeWay} runs only after the port is bound, so that a
   * failed start does not stop the other gateway.
   */
  static InstanceLock take(
      Home home, InetSocketAddress address, @Nullable Tls tls, Runnable makeWay)
      throws StartException {
    List<BoundSocket> sockets = new ArrayList<>();
    HomeLock lock = isHeldForAttach(home) ? null : lock(home);
    try {
      sockets.add(BoundSocket.bind(address, tls));
      if (!sockets.get(0).suitsCommands()) {
        sockets.add(
            BoundSocket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null));
      }
      if (lock == null) {
        makeWay.run();
        lock = lock(home);
      }
      return new InstanceLock(home, lock, sockets);
    } catch (StartException e) {
      sockets.forEach(boundSocket -> closeQuietly(boundSocket.socket()));
      if (lock != null) {
        closeQuietly(lock);
      }
      throw e;
    }
  }

  BoundSocket forClients() {
    return sockets.get(0);
  }

  BoundSocket forCommands() {
    return sockets.get(sockets.size() - 1);
  }

  /** Returns the content of this gateway's {@code gateway.json}, with a new token for its owner. */
  GatewayInfoFile describe(GatewayOptions options, GatewayInfoFile.Attach attach) {
    List<String> arguments = new ArrayList<>(options.arguments());
    arguments.add("--port=" + forClients().port());
    return new GatewayInfoFile(
        ProcessHandle.current().pid(),
        forCommands().url(),
        forClients().url(),
        AdminCredentials.newSecret(),
        options.config().file().toAbsolutePath().normalize().toString(),
        Path.of("").toAbsolutePath().toString(),
        arguments,
        attach,
        options.attachOnly(),
        BuildInfo.VERSION);
  }

  static StartException unusable(Home home, IOException e) {
    return new StartException(
        "Cannot use "
            + home.folder()
            + " as the home ("
            + Text.reason(e)
            + "). Set MCPVISOR_HOME to a folder that you can write to.");
  }

  /** Releases the home. Call this last, so that no new gateway finds our servers still running. */
  @Override
  public void close() {
    sockets.forEach(boundSocket -> closeQuietly(boundSocket.socket()));
    closeQuietly(lock::withdrawAddress);
    closeQuietly(lock);
  }

  private static HomeLock lock(Home home) throws StartException {
    HomeLock lock = new HomeLock(home);
    boolean isTaken;
    try {
      isTaken = lock.tryTake();
    } catch (IOException e) {
      throw unusable(home, e);
    }
    if (!isTaken) {
      throw new StartException(
          "Another gateway is already running"
              + runningGateway(home).map(other -> " at " + other).orElse("")
              + " on the home "
              + home.folder()
              + ". Use that one, give this one its own MCPVISOR_HOME and --port, or first run: mcpvisor stop");
    }
    return lock;
  }

  private static boolean isHeldForAttach(Home home) {
    return runningGateway(home).filter(GatewayInfoFile::attachOnly).isPresent();
  }

  private static Optional<GatewayInfoFile> runningGateway(Home home) {
    try {
      return Optional.ofNullable(GatewayInfoFile.ofRunningGateway(home));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static void closeQuietly(Closeable resource) {
    try {
      resource.close();
    } catch (IOException e) {
      // The process is about to exit, which releases the resource anyway.
    }
  }
}
