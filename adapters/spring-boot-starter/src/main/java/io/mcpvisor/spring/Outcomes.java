package io.mcpvisor.spring;

import io.mcpvisor.McpException;
import io.mcpvisor.ToolResult;
import org.jspecify.annotations.Nullable;

/** Names the end of a call as the gateway's record of calls does. */
final class Outcomes {
  private Outcomes() {}

  static String of(@Nullable ToolResult result, @Nullable Throwable failure) {
    if (result != null) {
      return result.isError() ? "error" : "ok";
    } else if (failure instanceof McpException failed) {
      return !failed.mayHaveRun()
          ? "not-sent"
          : failed instanceof McpException.ProtocolError ? "error" : "unknown";
    }
    return failure instanceof IllegalArgumentException ? "not-sent" : "cancelled";
  }
}
