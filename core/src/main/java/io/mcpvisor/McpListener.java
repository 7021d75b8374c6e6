package io.mcpvisor;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Hears what a session's servers do. It is called in order, on a thread of the pool's, and may
 * block. An exception that it throws is logged and ignored.
 */
public interface McpListener {
  /**
   * Reports a change of state.
   *
   * @param event the change
   */
  default void stateChanged(StateEvent event) {}

  /**
   * Reports the end of one of this session's tool calls.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param duration the time from the call until its end
   * @param result null if the call has failed
   * @param failure an {@link McpException} or a {@link java.util.concurrent.CancellationException};
   *     null if there is a result
   */
  default void callEnded(
      String server,
      String tool,
      Duration duration,
      @Nullable ToolResult result,
      @Nullable Throwable failure) {}

  /**
   * Reports that a server's list of tools has become known, or has changed.
   *
   * @param server the server's name in this session
   */
  default void toolsChanged(String server) {}

  /**
   * Reports a line of a server's stderr, or one of its log messages, with secrets masked. Of the
   * sessions that share a process, one hears it.
   *
   * @param server the server's name in this session
   * @param line the text
   */
  default void logged(String server, String line) {}
}
