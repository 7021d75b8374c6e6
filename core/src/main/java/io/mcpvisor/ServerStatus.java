package io.mcpvisor;

import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A server at one moment. It is immutable. */
public final class ServerStatus {
  private final Status status;
  private final @Nullable HandshakeResult handshake;

  private final boolean optional;

  ServerStatus(Status status, @Nullable HandshakeResult handshake, boolean optional) {
    this.optional = optional;
    this.status = status;
    this.handshake = handshake;
  }

  /** {@return the name under which the session knows it} */
  public String name() {
    return status.name();
  }

  /** {@return its state} */
  public ServerState state() {
    return status.state();
  }

  /** {@return when it entered that state} */
  public Instant since() {
    return status.since();
  }

  /** {@return the id of its process, if it is a program and runs} */
  public OptionalLong pid() {
    Long pid = status.pid();
    return pid == null ? OptionalLong.empty() : OptionalLong.of(pid);
  }

  /** {@return how often it has been started again} */
  public int restarts() {
    return status.restarts();
  }

  /**
   * Tells whether the server has the setting {@code optional}.
   *
   * @return true if its faults should not count against the application's health
   */
  public boolean isOptional() {
    return optional;
  }

  /** {@return the cause of its last failure, with the end of its stderr and with secrets masked} */
  public Optional<String> lastFailure() {
    return Optional.ofNullable(status.lastFailure()).map(failure -> failure.cause().full());
  }

  /** {@return when it will be started again, if it is waiting for that} */
  public Optional<Instant> nextAttempt() {
    return Optional.ofNullable(status.nextAttempt());
  }

  /**
   * {@return the {@code name}, {@code version} and more that it gives itself; empty if it has never
   * been up}
   */
  public Map<String, @Nullable Object> serverInfo() {
    return JavaValues.map(handshake == null ? Json.MISSING : handshake.serverInfo());
  }

  /**
   * {@return the revision of the protocol that it speaks, such as {@code 2025-11-25}; empty if it
   * has never been up}
   */
  public String protocolVersion() {
    return handshake == null ? "" : handshake.revision().date();
  }

  /** {@return what it wants a model to know; empty if nothing} */
  public String instructions() {
    return handshake == null ? "" : handshake.instructions();
  }

  /** {@return its capabilities, as the protocol writes them; empty if it has never been up} */
  public Map<String, @Nullable Object> capabilities() {
    return JavaValues.map(handshake == null ? Json.MISSING : handshake.capabilities());
  }

  /** {@return {@link #name}, for libraries that write beans as JSON} */
  public String getName() {
    return name();
  }

  /** {@return {@link #state}, for libraries that write beans as JSON} */
  public String getState() {
    return state().toString();
  }

  /** {@return {@link #since}, for libraries that write beans as JSON} */
  public String getSince() {
    return since().toString();
  }

  /** {@return {@link #pid}, for libraries that write beans as JSON} */
  public @Nullable Long getPid() {
    return status.pid();
  }

  /** {@return {@link #restarts}, for libraries that write beans as JSON} */
  public int getRestarts() {
    return restarts();
  }

  /** {@return {@link #lastFailure}, for libraries that write beans as JSON} */
  public @Nullable String getLastFailure() {
    return lastFailure().orElse(null);
  }

  /** {@return {@link #nextAttempt}, for libraries that write beans as JSON} */
  public @Nullable String getNextAttempt() {
    return nextAttempt().map(Instant::toString).orElse(null);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ServerStatus that
        && Objects.equals(status, that.status)
        && Objects.equals(handshake, that.handshake);
  }

  @Override
  public int hashCode() {
    return Objects.hash(status, handshake);
  }

  @Override
  public String toString() {
    Status.Failure failure = status.lastFailure();
    return name()
        + ": "
        + state()
        + (failure != null && state().isFault() ? " (" + failure.cause().brief() + ")" : "");
  }
}
