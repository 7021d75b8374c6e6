package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/** What only one gateway can have: a home and a port. They are taken before any server starts. */
record Premises(Home home, FileChannel lock, ServerSocketChannel socket, String url)
    implements AutoCloseable {
  private static final int BACKLOG = 1024;

  static Premises take(Home home, InetSocketAddress address) throws StartException {
    FileChannel lock = lock(home);
    boolean isV6 = address.getAddress() instanceof Inet6Address;
    String host = isV6 ? "[::1]" : address.getAddress().getHostAddress();
    ServerSocketChannel socket = null;
    try {
      socket =
          ServerSocketChannel.open(
              isV6 ? StandardProtocolFamily.INET6 : StandardProtocolFamily.INET);
      socket.bind(address, BACKLOG);
      return new Premises(
          home, lock, socket, "http://" + host + ":" + socket.socket().getLocalPort());
    } catch (IOException e) {
      closeQuietly(socket);
      closeQuietly(lock);
      String reason = Text.reason(e);
      throw new StartException(
          reason.contains("in use")
              ? "Port "
                  + address.getPort()
                  + " on "
                  + host
                  + " is already in use. Stop the program that has it, or choose another with --port."
              : "Cannot listen on "
                  + host
                  + ":"
                  + address.getPort()
                  + ": "
                  + reason
                  + ". Choose another --host or --port.");
    }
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
    closeQuietly(socket);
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

  private static void closeQuietly(@Nullable Closeable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (IOException e) {
      // The process is about to end, which frees it too.
    }
  }
}
