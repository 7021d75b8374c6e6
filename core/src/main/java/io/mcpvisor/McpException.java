package io.mcpvisor;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.text.Text;

/**
 * An operation on a server has failed. Each kind of failure has a subclass, and the message
 * describes the failure in full.
 */
public abstract class McpException extends RuntimeException {
  /** The name under which the session knows the server. */
  private final String server;

  private McpException(String server, String message) {
    super(message);
    this.server = server;
  }

  /** {@return the name under which the session knows the server} */
  public String server() {
    return server;
  }

  /**
   * {@return false only if the server is sure not to have acted on the request, so that it is safe
   * to repeat}
   */
  public boolean mayHaveRun() {
    return !(this instanceof NotSent
        || this instanceof NameInUse
        || (this instanceof ProtocolError error && !error.wasSent));
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }

  static McpException of(Outcome.Failed failed) {
    String server = failed.server().name();
    if (!failed.mayHaveRun()) {
      return new NotSent(server, failed.describe());
    }
    return failed.reason() == Outcome.Reason.TIMEOUT
        ? new Timeout(server, failed.describe())
        : new OutcomeUnknown(server, failed.describe());
  }

  /** The server never had the request, or could not be started. It is safe to try again. */
  public static final class NotSent extends McpException {
    NotSent(String server, String message) {
      super(server, message);
    }
  }

  /** The server had the request, and no reply will come. It may or may not have acted on it. */
  public static final class OutcomeUnknown extends McpException {
    OutcomeUnknown(String server, String message) {
      super(server, message);
    }
  }

  /**
   * The server did not answer in time, and was told to cancel. It may have acted on the request.
   */
  public static final class Timeout extends McpException {
    Timeout(String server, String message) {
      super(server, message);
    }
  }

  /** The server answered with a JSON-RPC error. */
  public static final class ProtocolError extends McpException {
    /** The error's code. */
    private final int code;

    /** The error's data, as JSON. */
    private final String data;

    /** Whether the error is the server's own, and not a refusal by the pool. */
    private final boolean wasSent;

    ProtocolError(String server, Message reply, boolean wasSent) {
      super(
          server,
          "MCP server " + Text.quoted(server) + " answered with an error: " + reply.errorText());
      this.wasSent = wasSent;
      this.code = (int) reply.errorCode();
      this.data = reply.error().get("data").toString();
    }

    /** {@return the error's code} */
    public int code() {
      return code;
    }

    /** {@return the error's {@code data} as JSON; empty if it has none} */
    public String dataJson() {
      return data;
    }
  }

  /** A tool ran, and reported an error of its own. Only {@link ToolResult#orThrow} throws this. */
  public static final class ToolError extends McpException {
    ToolError(String server, String text) {
      super(server, text);
    }
  }

  /** The session already has a server of that name, with other settings. Nothing was changed. */
  public static final class NameInUse extends McpException {
    NameInUse(String server) {
      super(
          server,
          "This session already has a server "
              + Text.quoted(server)
              + " with other settings. Use replace() to change them, or another name.");
    }
  }
}
