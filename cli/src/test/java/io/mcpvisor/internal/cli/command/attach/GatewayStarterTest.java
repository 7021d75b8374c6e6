package io.mcpvisor.internal.cli.command.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GatewayStarterTest {
  private static final Json OF_FIRST_RELEASE =
      Json.object("pid", ProcessHandle.current().pid()).with("url", "").with("token", "");

  @TempDir Path folder;

  @Test
  void aGatewayWithNoPortForEntriesIsOfAnOlderRelease() throws IOException {
    Home home = new Home(folder);
    assertThat(GatewayStarter.acceptsConnections(home)).isFalse();
    home.address().write(OF_FIRST_RELEASE);
    assertThatIOException()
        .isThrownBy(() -> GatewayStarter.acceptsConnections(home))
        .withMessageContaining("older release");
  }

  @Test
  void aGatewayThatWritesItsFileDuringTheCheckIsNotTakenForAnOlderOne() throws Exception {
    Home home = new Home(folder);
    Path file = home.address().path();
    Path draft = folder.resolve("draft");
    AtomicBoolean done = new AtomicBoolean();
    try (Socket refusing = new Socket()) {
      refusing.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      new StoredFile(draft).write(OF_FIRST_RELEASE.with("attachPort", refusing.getLocalPort()));
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                while (!done.get()) {
                  draft.toFile().renameTo(file.toFile());
                  file.toFile().renameTo(draft.toFile());
                }
              });
      try {
        for (int i = 0; i < 5000; i++) {
          try {
            assertThat(GatewayStarter.acceptsConnections(home)).isFalse();
          } catch (SocketException e) {
            // The check has found the file, and has tried its port.
          }
        }
      } finally {
        done.set(true);
        writer.join();
      }
    }
  }
}
