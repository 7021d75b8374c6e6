package io.mcpvisor.internal.call;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.protocol.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A request on its way through the call pipeline.
 *
 * @param principal who has authenticated
 * @param message after routing, it has the server's own names for tools, prompts and resources
 * @param timeout null for the server's settings; it also bounds the wait before the call is sent
 * @param executor runs the call's events one at a time, in order
 * @param target null until the request is routed
 * @param mayReplay false if the call must not be replayed, whatever the server's settings allow
 */
public record CallRequest(
    Principal principal,
    Sender sender,
    Caller caller,
    Message message,
    @Nullable Duration timeout,
    Executor executor,
    @Nullable Target target,
    List<SendCheck> checks,
    boolean mayReplay) {

  /**
   * A server, and the name under which this client has it. Clients that share a process may name it
   * differently.
   */
  public record Target(Upstream server, String name) {}

  public CallRequest(
      Principal principal,
      Caller caller,
      Message message,
      @Nullable Duration timeout,
      Executor executor) {
    this(principal, Sender.UNKNOWN, caller, message, timeout, executor, null, List.of(), true);
  }

  /** Returns the server that the request is routed to. Interceptors before routing cannot ask. */
  public Upstream server() {
    return requireNonNull(target, "The request has not been routed yet.").server;
  }

  public String serverName() {
    return requireNonNull(target, "The request has not been routed yet.").name;
  }

  public boolean isToolCall() {
    return message.is("tools/call");
  }

  /** Returns the name of the tool, if this is a tool call. */
  public String tool() {
    return message.params().get("name").text();
  }

  public CallRequest routedTo(Upstream server, Message translated) {
    return routedTo(new Target(server, server.name()), translated);
  }

  public CallRequest routedTo(Target to, Message translated) {
    return new CallRequest(
        principal, sender, caller, translated, timeout, executor, to, checks, mayReplay);
  }

  public CallRequest with(Message other) {
    return new CallRequest(
        principal, sender, caller, other, timeout, executor, target, checks, mayReplay);
  }

  public CallRequest withoutReplay() {
    return new CallRequest(
        principal, sender, caller, message, timeout, executor, target, checks, false);
  }

  public CallRequest withCheck(SendCheck check) {
    List<SendCheck> all = new ArrayList<>(checks);
    all.add(check);
    return new CallRequest(
        principal, sender, caller, message, timeout, executor, target, all, mayReplay);
  }
}
