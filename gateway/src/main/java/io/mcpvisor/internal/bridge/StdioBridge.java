package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.AsyncLineQueue;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A {@link Bridge} on this process's stdin and stdout, which lasts as long as its client. */
public final class StdioBridge {
  private final Pool pool;
  private final AsyncLineQueue stderr;
  private final ClientInput input;
  private final ClientOutput output;
  private final Bridge bridge;

  /**
   * Creates a bridge. The server starts with the first request, and inherits {@code environment}.
   */
  public StdioBridge(
      Pool pool,
      ServerDefinition server,
      Map<String, String> environment,
      OutputStream out,
      PrintStream err) {
    this.pool = pool;
    this.stderr = new AsyncLineQueue("stderr", lines -> lines.forEach(err::println));
    this.input = new ClientInput(server.settings(), pool.memory().requests());
    this.output = new ClientOutput(out, "", pool.memory().replies());
    BridgedServer bridged =
        new BridgedServer(pool, server, environment, false, BridgedServer.CatalogStore.NONE);
    this.bridge =
        new Bridge(
            pool,
            bridged,
            new BridgedEntry(server.name(), null, Oversight.NONE),
            output,
            stderr::add);
  }

  /** Blocks until the client and the server have gone. Returns whether all replies were written. */
  public boolean serve(InputStream in) {
    CompletableFuture<Void> gone = new CompletableFuture<>();
    DaemonThreads.start(
        "client stdout",
        () -> {
          output.write();
          gone.complete(null);
        });
    DaemonThreads.start(
        "client stdin",
        () -> {
          input.read(in, new LineHandler());
          bridge.finishCalls();
          gone.complete(null);
        });
    gone.join();
    close();
    return output.awaitWritten(Bridge.FINAL_READ_TIMEOUT);
  }

  /** Stops the server, and blocks until all its processes have ended. */
  public void close() {
    bridge.close();
    pool.close("its client has gone");
    stderr.close();
  }

  Bridge bridge() {
    return bridge;
  }

  private void answer(Json line) {
    if (!line.isMissing()) {
      output.send("", line);
    }
  }

  private final class LineHandler implements ClientInput.Listener {
    @Override
    public void take(Json line) {
      bridge.receive(line, StdioBridge.this::answer);
      output.awaitRoom();
    }

    @Override
    public void refuse(Json error) {
      answer(error);
      output.awaitRoom();
    }
  }
}
