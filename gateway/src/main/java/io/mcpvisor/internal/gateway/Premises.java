package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.http.Tls;
import io.mcpvisor.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What only one gateway can have: a home and a port. They are taken before any server starts. */
record Premises(Home home, FileChannel lock, List<Listener> listeners) implements AutoCloseable {
  static Premises take(Home home, InetSocketAddress address, @Nullable Tls tls)
      throws StartException {
    Premises premises = new Premises(home, lock(home), new ArrayList<>());
    try {
      premises.listeners.add(Listener.bind(address, tls));
      if (!premises.forClients().suitsCommands()) {
        premises.listeners.add(
            Listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null));
      }
      return premises;
    } catch (StartException e) {
      premises.listeners.forEach(listener -> closeQuietly(listener.socket()));
      closeQuietly(premises.lock);
      throw e;
    }
  }

  Listener forClients() {
    return listeners.get(0);
  }

  Listener forCommands() {
    return listeners.get(listeners.size() - 1);
  }

  static StartException unusable(Home home, IOException e) {
    return new StartException(
        "Cannot use "
            + home.folder()
            + " as the home ("
            + Text.reason(e)
            + "). Set MCPVISOR_HOME to a folder that you can write to.");
  }

  /** Gives the home up last, so that no new gateway finds our servers still running. */
  @Override
  public void close() {
    listeners.forEach(listener -> closeQuietly(listener.socket()));
    closeQuietly(() -> Files.deleteIfExists(home.address().path()));
    closeQuietly(lock);
  }

  private static FileChannel lock(Home home) throws StartException {
    FileChannel lock;
    try {
      lock = home.tryLock();
    } catch (IOException e) {
      throw unusable(home, e);
    }
    if (lock == null) {
      throw new StartException(
          "Another gateway is already running"
              + whereabouts(home)
              + " on the home "
              + home.folder()
              + ". Use that one, give this one its own MCPVISOR_HOME and --port, or first run: mcpvisor stop");
    }
    return lock;
  }

  private static String whereabouts(Home home) {
    try {
      Address other = Address.ofRunningGateway(home);
      return other == null ? "" : " at " + other;
    } catch (IOException e) {
      return "";
    }
  }

  private static void closeQuietly(Closeable resource) {
    try {
      resource.close();
    } catch (IOException e) {
      // The process is about to end, which frees it too.
    }
  }
}
