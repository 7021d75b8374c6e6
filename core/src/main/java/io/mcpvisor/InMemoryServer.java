package io.mcpvisor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.transport.InMemoryTransport;
import io.mcpvisor.internal.transport.Transport;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A server for unit tests, which needs no process. It is supervised as any other is, and can be
 * told to crash or hang. Thread-safe.
 *
 * <pre>{@code
 * InMemoryServer shop = InMemoryServer.create().addTool("buy", arguments -> "bought " + arguments.get("item"));
 * pool.connect("shop", shop.spec());
 * shop.crashDuringNextCall();
 * }</pre>
 */
public final class InMemoryServer {
  private record Tool(Json definition, Function<Map<String, @Nullable Object>, String> handler) {}

  private static final String CRASHED = "it was told to crash";

  private final Map<String, Tool> tools = Collections.synchronizedMap(new LinkedHashMap<>());
  private final Set<InMemoryTransport> instances =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private final AtomicBoolean crashesInCall = new AtomicBoolean();
  private final ServerSpec spec;
  private volatile boolean broken;

  private InMemoryServer() {
    spec =
        ServerSpec.inMemory(this::launch)
            .withSetting("probeInterval", "200ms")
            .withSetting("probeTimeout", "500ms")
            .withSetting("restartDelay", "10ms")
            .withSetting("startCooldown", "0");
  }

  /** {@return a server with no tools} */
  public static InMemoryServer create() {
    return new InMemoryServer();
  }

  /**
   * Adds a tool that may have side effects, or replaces one.
   *
   * @param name the tool's name
   * @param handler from the arguments to the result's text; if it throws, the result is the tool's
   *     own error
   * @return this server
   */
  public InMemoryServer addTool(
      String name, Function<Map<String, @Nullable Object>, String> handler) {
    return addTool(Map.of("name", name), handler);
  }

  /**
   * Adds a tool with a description, a schema or annotations, or replaces one.
   *
   * @param definition the tool as the protocol writes it
   * @param handler from the arguments to the result's text; if it throws, the result is the tool's
   *     own error
   * @return this server
   */
  public InMemoryServer addTool(
      Map<String, ?> definition, Function<Map<String, @Nullable Object>, String> handler) {
    Json tool = Json.of(definition);
    if (tool.get("name").text().isEmpty()) {
      throw new IllegalArgumentException("A tool needs a name.");
    }
    tools.put(tool.get("name").text(), new Tool(tool, requireNonNull(handler)));
    all()
        .forEach(
            instance -> instance.say(Message.of("notifications/tools/list_changed", Json.MISSING)));
    return this;
  }

  /** {@return the spec to connect, whose delays are short enough for a test} */
  public ServerSpec spec() {
    return spec;
  }

  /** Crashes now. The pool starts the server again. */
  public void crash() {
    all().forEach(instance -> instance.die(CRASHED));
  }

  /** Crashes after the next call's handler has run, and before its result is sent. */
  public void crashDuringNextCall() {
    crashesInCall.set(true);
  }

  /**
   * Stops answering, until the pool replaces the server. A call that is open then ends only by its
   * timeout.
   */
  public void hang() {
    all().forEach(InMemoryTransport::hang);
  }

  /**
   * Makes each start fail from now on, or work again.
   *
   * @param failing whether starts fail
   */
  public void failToStart(boolean failing) {
    broken = failing;
  }

  private List<InMemoryTransport> all() {
    synchronized (instances) {
      return List.copyOf(instances);
    }
  }

  private Transport launch(ServerDefinition server, Transport.Listener events) {
    CompletableFuture<InMemoryTransport> self = new CompletableFuture<>();
    self.complete(new InMemoryTransport(events, request -> answer(request, self.join())));
    instances.add(self.join());
    return self.join();
  }

  private @Nullable Message answer(Message request, InMemoryTransport instance) {
    if (broken && (request.is("initialize") || request.is("server/discover"))) {
      instance.die("it was told to fail at its start");
      return null;
    }
    Tool tool = request.is("tools/call") ? tools.get(request.params().get("name").text()) : null;
    Json result =
        switch (request.method()) {
          case "initialize" ->
              Json.object("protocolVersion", Revision.LATEST_STATEFUL.date())
                  .with("capabilities", Json.object("tools", Json.object("listChanged", true)))
                  .with(
                      "serverInfo",
                      Json.object("name", "in-memory").with("version", BuildInfo.VERSION));
          case "ping" -> Json.EMPTY_OBJECT;
          case "tools/list" ->
              Json.object(
                  "tools",
                  Stream.of(tools.values().toArray(new Tool[0])).map(Tool::definition).toList());
          default -> tool == null ? Json.MISSING : run(tool, request.params().get("arguments"));
        };
    if (tool != null && crashesInCall.getAndSet(false)) {
      instance.die(CRASHED);
    }
    return result.isPresent()
        ? Message.result(request.id(), result)
        : request.is("tools/call")
            ? Message.error(request.id(), ErrorCode.INVALID_PARAMS, "Unknown tool")
            : Message.error(request.id(), ErrorCode.METHOD_NOT_FOUND, "Method not found");
  }

  private static Json run(Tool tool, Json arguments) {
    try {
      return Content.result(tool.handler.apply(JavaValues.map(arguments)), false);
    } catch (RuntimeException | AssertionError e) {
      return Content.result(requireNonNullElse(e.getMessage(), e.toString()), true);
    }
  }
}
