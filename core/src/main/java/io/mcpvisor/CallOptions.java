package io.mcpvisor;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How one call is made. It is immutable. */
public final class CallOptions {
  /** How far a call has come. */
  public static final class Progress {
    private final Json params;

    Progress(Json params) {
      this.params = params;
    }

    /** {@return the amount done, in the server's own unit} */
    public double done() {
      return number("progress").orElse(0);
    }

    /** {@return the whole amount, if the server knows it} */
    public OptionalDouble total() {
      return number("total");
    }

    /** {@return what the server says of it; empty if nothing} */
    public String message() {
      return params.get("message").text();
    }

    @Override
    public String toString() {
      return params.without("progressToken").toString();
    }

    private OptionalDouble number(String name) {
      Json value = params.get(name);
      return value.kind() == Json.Kind.NUMBER
          ? OptionalDouble.of(Double.parseDouble(value.toString()))
          : OptionalDouble.empty();
    }
  }

  private static final CallOptions DEFAULTS =
      new CallOptions(null, null, Json.MISSING, null, false);

  final @Nullable Duration timeout;
  final @Nullable Consumer<Progress> progress;
  final Json meta;
  final @Nullable Object conversation;

  /** Whether the caller blocks, so that no code of a user's can be chained to the result. */
  final boolean isAwaited;

  private CallOptions(
      @Nullable Duration timeout,
      @Nullable Consumer<Progress> progress,
      Json meta,
      @Nullable Object conversation,
      boolean isAwaited) {
    this.isAwaited = isAwaited;
    this.timeout = timeout;
    this.progress = progress;
    this.meta = meta;
    this.conversation = conversation;
  }

  /** {@return options with the server's own timeout, and no listener} */
  public static CallOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Sets how long the call may go with no answer and no progress, once it is sent. It also bounds
   * the wait for a server that is not ready, after which the call is {@link McpException.NotSent}.
   *
   * @param timeout above zero
   * @return the changed options
   */
  public CallOptions withTimeout(Duration timeout) {
    return new CallOptions(
        Setting.CALL_TIMEOUT.check(timeout), progress, meta, conversation, isAwaited);
  }

  /**
   * Asks the server for progress. The listener hears it in order, before the call ends, on a thread
   * of the pool's. An exception that it throws is logged and ignored.
   *
   * @param listener the listener
   * @return the changed options
   */
  public CallOptions withProgress(Consumer<Progress> listener) {
    return new CallOptions(timeout, requireNonNull(listener), meta, conversation, isAwaited);
  }

  /**
   * Sets the request's {@code _meta}, such as a {@code traceparent}.
   *
   * @param values strings, numbers, booleans, nulls, and lists and maps of them
   * @return the changed options
   * @throws IllegalArgumentException if a value has no form in JSON
   */
  public CallOptions withMeta(Map<String, ?> values) {
    return new CallOptions(
        timeout,
        progress,
        values.isEmpty() ? Json.MISSING : Json.of(values),
        conversation,
        isAwaited);
  }

  /**
   * Names the conversation that makes the call, where many share a session. {@link
   * ToolResult#stateLost} is then true once for each conversation that has used the old process.
   *
   * @param id compared by {@code equals}; a server remembers the last 10,000
   * @return the changed options
   */
  public CallOptions withConversation(Object id) {
    return new CallOptions(timeout, progress, meta, requireNonNull(id), isAwaited);
  }

  CallOptions awaited() {
    return new CallOptions(timeout, progress, meta, conversation, true);
  }
}
