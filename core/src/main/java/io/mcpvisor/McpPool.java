package io.mcpvisor;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Supervised MCP servers for one program. The pool is a session itself, and opens further ones
 * whose names are their own.
 *
 * <pre>{@code
 * try (McpPool pool = McpPool.create()) {
 *   pool.connect("files", ServerSpec.stdio("npx", "-y", "@modelcontextprotocol/server-filesystem", "."));
 *   String text = pool.callTool("files", "list_directory", Map.of("path", ".")).text();
 * }
 * }</pre>
 *
 * <p>Pools share no state. Their threads never keep the JVM alive, and on Linux and macOS their
 * servers end with the JVM, however that ends. They log to the {@link System.Logger} {@code
 * io.mcpvisor}, a server's faults at {@code WARNING}, its recovery at {@code INFO}, and its output
 * at {@code DEBUG}.
 */
public final class McpPool extends McpSession {
  private final Set<McpSession> sessions = new HashSet<>();
  private boolean closed;

  private McpPool(SessionOptions options) {
    super(new PoolRuntime(options.settings), options, session -> {});
  }

  /** {@return a pool with no servers, no workspace and no handlers} */
  public static McpPool create() {
    return create(SessionOptions.defaults());
  }

  /**
   * Creates a pool with no servers.
   *
   * @param options for the pool's own names, and for sessions that are opened with none
   * @return the pool
   */
  public static McpPool create(SessionOptions options) {
    return new McpPool(requireNonNull(options));
  }

  /** {@return a session with no servers, and with the pool's options} */
  public McpSession openSession() {
    return openSession(options);
  }

  /**
   * Opens a session with no servers. The session and the pool do not see each other's names.
   *
   * @param options its workspace and handlers
   * @return the session
   * @throws IllegalStateException if the pool is closed
   */
  public McpSession openSession(SessionOptions options) {
    synchronized (sessions) {
      if (closed) {
        throw new IllegalStateException("The pool is closed.");
      }
      McpSession session = new McpSession(runtime, requireNonNull(options), this::forget);
      sessions.add(session);
      return session;
    }
  }

  /**
   * Closes every session, ends the calls and connects that are under way, and returns when every
   * process is gone.
   */
  @Override
  public void close() {
    List<McpSession> open;
    synchronized (sessions) {
      closed = true;
      open = List.copyOf(sessions);
    }
    open.forEach(McpSession::close);
    super.close();
    runtime.pool.close("the pool was closed");
    runtime.threads.shutdown();
  }

  private void forget(McpSession session) {
    synchronized (sessions) {
      sessions.remove(session);
    }
  }
}
