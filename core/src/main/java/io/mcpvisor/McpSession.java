package io.mcpvisor;

import static io.mcpvisor.PoolRuntime.attempt;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.JavaValues;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.ListKind;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A set of named servers. The names are this session's alone, so any number of sessions can use the
 * same ones, and closing it frees them at once. The processes belong to the pool: sessions with
 * equal specs share one, as far as its {@link Scope} allows. Thread-safe.
 *
 * <p>Each operation that waits has a form that returns a {@link CompletableFuture}, which fails
 * with what the blocking form throws. Cancelling a call's future, or timing it out, tells the
 * server. So does interrupting a blocked thread, which gets a {@link CancellationException} and
 * stays interrupted. A name that is not connected is an {@link IllegalArgumentException}, and a
 * closed session an {@link IllegalStateException}.
 *
 * <p>JSON comes as unmodifiable maps and lists of strings, booleans, nulls and numbers. A whole
 * number is a {@link Long}, or a {@link java.math.BigInteger} past that, and any other a {@link
 * BigDecimal}.
 */
public sealed class McpSession implements AutoCloseable permits McpPool {
  final PoolRuntime runtime;
  final SessionOptions options;
  final SessionEvents events;
  final Set<McpChannel> channels = ConcurrentHashMap.newKeySet();

  private final ServerHandles handles = new ServerHandles(this);

  private final Consumer<McpSession> onClose;

  McpSession(PoolRuntime runtime, SessionOptions options, Consumer<McpSession> onClose) {
    this.runtime = runtime;
    this.options = options;
    this.onClose = onClose;
    this.events = new SessionEvents(runtime);
  }

  /**
   * Gives a server a name in this session, and waits until it is ready. The same name with the same
   * spec is the same connection, however many threads ask. If the start fails, the server keeps its
   * name, shows its cause in {@link #status()}, and goes on being tried.
   *
   * @param name the server's name in this session
   * @param spec how to run or reach it
   * @return its status
   * @throws McpException.NotSent if it did not start
   * @throws McpException.NameInUse if the name has another spec, unless that server has never
   *     started
   */
  public final ServerStatus connect(String name, ServerSpec spec) {
    return PoolRuntime.await(connectAsync(name, spec));
  }

  /**
   * {@link #connect}, without blocking.
   *
   * @param name the server's name in this session
   * @param spec how to run or reach it
   * @return its future
   */
  public final CompletableFuture<ServerStatus> connectAsync(String name, ServerSpec spec) {
    return attempt(() -> handles.bind(name, spec, false).connect());
  }

  /**
   * Connects many servers side by side. A server that fails does not affect the others.
   *
   * @param specs by name
   * @return the failure of each that did not connect; empty if all did
   */
  public final Map<String, McpException> connectAll(Map<String, ServerSpec> specs) {
    return PoolRuntime.await(connectAllAsync(specs));
  }

  /**
   * {@link #connectAll}, without blocking.
   *
   * @param specs by name
   * @return its future
   */
  public final CompletableFuture<Map<String, McpException>> connectAllAsync(
      Map<String, ServerSpec> specs) {
    Map<String, CompletableFuture<ServerStatus>> connects = new LinkedHashMap<>();
    specs.forEach((name, spec) -> connects.put(name, connectAsync(name, spec)));
    return attempt(
        () ->
            CompletableFuture.allOf(connects.values().toArray(CompletableFuture<?>[]::new))
                .handle((all, anyProblem) -> failuresOf(connects)));
  }

  /**
   * Like {@link #connect}, but the name may have another spec. Then its running calls get 20 s to
   * finish, and its old process is gone before the new one starts. A process that only this session
   * has keeps running if only settings such as timeouts differ.
   *
   * @param name the server's name in this session
   * @param spec how to run or reach it
   * @return its status
   * @throws McpException.NotSent if it did not start
   */
  public final ServerStatus replace(String name, ServerSpec spec) {
    return PoolRuntime.await(replaceAsync(name, spec));
  }

  /**
   * {@link #replace}, without blocking.
   *
   * @param name the server's name in this session
   * @param spec how to run or reach it
   * @return its future
   */
  public final CompletableFuture<ServerStatus> replaceAsync(String name, ServerSpec spec) {
    return attempt(() -> handles.bind(name, spec, true).connect());
  }

  /**
   * Frees a name at once and ends its calls, and waits until its process is gone, unless others
   * hold that too. An unknown name is ignored.
   *
   * @param name the server's name in this session
   */
  public final void disconnect(String name) {
    PoolRuntime.await(disconnectAsync(name));
  }

  /**
   * {@link #disconnect}, without blocking.
   *
   * @param name the server's name in this session
   * @return its future
   */
  public final CompletableFuture<Void> disconnectAsync(String name) {
    return handles.remove(name).thenRunAsync(() -> {}, runtime.threads);
  }

  /**
   * Replaces a server's process, for all who share it, and waits until it is ready.
   *
   * @param name the server's name in this session
   * @return its status
   * @throws McpException.NotSent if it did not start
   */
  public final ServerStatus restart(String name) {
    return PoolRuntime.await(restartAsync(name));
  }

  /**
   * {@link #restart}, without blocking.
   *
   * @param name the server's name in this session
   * @return its future
   */
  public final CompletableFuture<ServerStatus> restartAsync(String name) {
    return attempt(() -> handle(name).restart());
  }

  /**
   * Lists a server's tools. They stay listed while it is down.
   *
   * @param server the server's name in this session
   * @return the tools, in the server's order
   * @throws McpException.NotSent if it has never been up and does not start, or if it fails to list
   *     its tools
   */
  public final List<ToolDefinition> listTools(String server) {
    return PoolRuntime.await(listToolsAsync(server));
  }

  /**
   * {@link #listTools(String)}, without blocking.
   *
   * @param server the server's name in this session
   * @return its future
   */
  public final CompletableFuture<List<ToolDefinition>> listToolsAsync(String server) {
    return attempt(
        () -> handle(server).lists.list(ListKind.TOOLS).thenApply(tools -> define(server, tools)));
  }

  /**
   * Lists the tools of all this session's servers, for a model's turn. It never fails for a
   * server's sake. One that is down keeps its tools. One that has never listed any is left out, and
   * delays only the first such list, by at most its {@code listTimeout}.
   *
   * @return the tools, server by server
   */
  public final List<ToolDefinition> listTools() {
    return PoolRuntime.await(listToolsAsync());
  }

  /**
   * {@link #listTools()}, without blocking.
   *
   * @return its future
   */
  public final CompletableFuture<List<ToolDefinition>> listToolsAsync() {
    List<CompletableFuture<List<ToolDefinition>>> lists =
        handles.all().stream()
            .map(handle -> handle.lists.knownTools().thenApply(tools -> define(handle.name, tools)))
            .toList();
    return CompletableFuture.allOf(lists.toArray(CompletableFuture<?>[]::new))
        .thenApply(all -> lists.stream().flatMap(list -> list.join().stream()).toList());
  }

  /**
   * Finds one tool's definition.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @return the definition, if the server lists that tool
   */
  public final Optional<ToolDefinition> tool(String server, String tool) {
    return PoolRuntime.await(toolAsync(server, tool));
  }

  /**
   * {@link #tool}, without blocking.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @return its future
   */
  public final CompletableFuture<Optional<ToolDefinition>> toolAsync(String server, String tool) {
    return attempt(
        () ->
            listToolsAsync(server)
                .thenApply(
                    all -> all.stream().filter(each -> each.name().equals(tool)).findFirst()));
  }

  /**
   * Calls a tool with the default options.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param arguments strings, numbers, booleans, nulls, and lists and maps of them
   * @return the result, which may be the tool's own error
   */
  public final ToolResult callTool(String server, String tool, Map<String, ?> arguments) {
    return PoolRuntime.await(
        callToolAsync(server, tool, arguments, CallOptions.defaults().awaited()));
  }

  /**
   * {@link #callTool(String, String, Map)}, without blocking.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param arguments strings, numbers, booleans, nulls, and lists and maps of them
   * @return its future
   */
  public final CompletableFuture<ToolResult> callToolAsync(
      String server, String tool, Map<String, ?> arguments) {
    return callToolAsync(server, tool, arguments, CallOptions.defaults());
  }

  /**
   * Calls a tool. If the server is down, the call starts it and waits. If it dies under the call,
   * that is run again only if the tool is read-only or listed under {@code replay}.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param arguments strings, numbers, booleans, nulls, and lists and maps of them
   * @param options its timeout and its progress listener
   * @return the result, which may be the tool's own error
   * @throws McpException.NotSent if the server never had the call
   * @throws McpException.OutcomeUnknown if it was lost during the call
   * @throws McpException.Timeout if it did not answer in time
   * @throws McpException.ProtocolError if it answered with a JSON-RPC error
   */
  public final ToolResult callTool(
      String server, String tool, Map<String, ?> arguments, CallOptions options) {
    return PoolRuntime.await(callToolAsync(server, tool, arguments, options.awaited()));
  }

  /**
   * {@link #callTool(String, String, Map, CallOptions)}, without blocking.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param arguments strings, numbers, booleans, nulls, and lists and maps of them
   * @param options its timeout and its progress listener
   * @return its future
   */
  public final CompletableFuture<ToolResult> callToolAsync(
      String server, String tool, Map<String, ?> arguments, CallOptions options) {
    return request(
        () ->
            handle(server)
                .callTool(tool, Json.of(requireNonNullElse(arguments, Map.of())), options));
  }

  /**
   * Calls a tool with arguments that are JSON already. Blank text is no arguments.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param argumentsJson a JSON object, as a model writes it, which is passed on unchanged
   * @param options its timeout and its progress listener
   * @return the result, which may be the tool's own error
   * @throws IllegalArgumentException if the text is no JSON object
   */
  public final ToolResult callTool(
      String server, String tool, String argumentsJson, CallOptions options) {
    return PoolRuntime.await(callToolAsync(server, tool, argumentsJson, options.awaited()));
  }

  /**
   * {@link #callTool(String, String, String, CallOptions)}, without blocking.
   *
   * @param server the server's name in this session
   * @param tool the tool's name at the server
   * @param argumentsJson a JSON object, as a model writes it, which is passed on unchanged
   * @param options its timeout and its progress listener
   * @return its future
   */
  public final CompletableFuture<ToolResult> callToolAsync(
      String server, String tool, String argumentsJson, CallOptions options) {
    return request(
        () ->
            handle(server)
                .callTool(tool, parseArguments(requireNonNullElse(argumentsJson, "")), options));
  }

  /**
   * Lists a server's resources.
   *
   * @param server the server's name in this session
   * @return each as the protocol writes it
   */
  public final List<Map<String, @Nullable Object>> listResources(String server) {
    return PoolRuntime.await(listResourcesAsync(server));
  }

  /**
   * {@link #listResources}, without blocking.
   *
   * @param server the server's name in this session
   * @return its future
   */
  public final CompletableFuture<List<Map<String, @Nullable Object>>> listResourcesAsync(
      String server) {
    return list(server, ListKind.RESOURCES, JavaValues::map);
  }

  /**
   * Lists a server's resource templates.
   *
   * @param server the server's name in this session
   * @return each as the protocol writes it
   */
  public final List<Map<String, @Nullable Object>> listResourceTemplates(String server) {
    return PoolRuntime.await(listResourceTemplatesAsync(server));
  }

  /**
   * {@link #listResourceTemplates}, without blocking.
   *
   * @param server the server's name in this session
   * @return its future
   */
  public final CompletableFuture<List<Map<String, @Nullable Object>>> listResourceTemplatesAsync(
      String server) {
    return list(server, ListKind.TEMPLATES, JavaValues::map);
  }

  /**
   * Reads a resource.
   *
   * @param server the server's name in this session
   * @param uri the resource's URI
   * @return its contents, each with a {@code uri} and a {@code text} or a {@code blob}
   */
  public final List<Map<String, @Nullable Object>> readResource(String server, String uri) {
    return PoolRuntime.await(readResourceAsync(server, uri));
  }

  /**
   * {@link #readResource}, without blocking.
   *
   * @param server the server's name in this session
   * @param uri the resource's URI
   * @return its future
   */
  public final CompletableFuture<List<Map<String, @Nullable Object>>> readResourceAsync(
      String server, String uri) {
    return read(server, uri, JavaValues::map);
  }

  /**
   * Lists a server's prompts.
   *
   * @param server the server's name in this session
   * @return each as the protocol writes it
   */
  public final List<Map<String, @Nullable Object>> listPrompts(String server) {
    return PoolRuntime.await(listPromptsAsync(server));
  }

  /**
   * {@link #listPrompts}, without blocking.
   *
   * @param server the server's name in this session
   * @return its future
   */
  public final CompletableFuture<List<Map<String, @Nullable Object>>> listPromptsAsync(
      String server) {
    return list(server, ListKind.PROMPTS, JavaValues::map);
  }

  /**
   * Fills in a prompt.
   *
   * @param server the server's name in this session
   * @param prompt the prompt's name
   * @param values its arguments
   * @return its {@code messages}, and perhaps a {@code description}
   */
  public final Map<String, @Nullable Object> getPrompt(
      String server, String prompt, Map<String, String> values) {
    return PoolRuntime.await(getPromptAsync(server, prompt, values));
  }

  /**
   * {@link #getPrompt}, without blocking.
   *
   * @param server the server's name in this session
   * @param prompt the prompt's name
   * @param values its arguments
   * @return its future
   */
  public final CompletableFuture<Map<String, @Nullable Object>> getPromptAsync(
      String server, String prompt, Map<String, String> values) {
    return fill(server, prompt, values, JavaValues::map);
  }

  /**
   * Does what {@link #listResources} does, with types.
   *
   * @param server the server's name in this session
   * @return the resources
   */
  public final List<ResourceDefinition> resources(String server) {
    return PoolRuntime.await(resourcesAsync(server));
  }

  /**
   * {@link #resources}, without blocking.
   *
   * @param server the server's name in this session
   * @return its future
   */
  public final CompletableFuture<List<ResourceDefinition>> resourcesAsync(String server) {
    return list(server, ListKind.RESOURCES, ResourceDefinition::new);
  }

  /**
   * Does what {@link #readResource} does, with types.
   *
   * @param server the server's name in this session
   * @param uri the resource's URI
   * @return its contents, each of the type {@code resource}
   */
  public final List<ContentBlock> resource(String server, String uri) {
    return PoolRuntime.await(resourceAsync(server, uri));
  }

  /**
   * {@link #resource}, without blocking.
   *
   * @param server the server's name in this session
   * @param uri the resource's URI
   * @return its future
   */
  public final CompletableFuture<List<ContentBlock>> resourceAsync(String server, String uri) {
    return read(
        server,
        uri,
        part -> new ContentBlock(Json.object("type", "resource").with("resource", part), ""));
  }

  /**
   * Does what {@link #listPrompts} does, with types.
   *
   * @param server the server's name in this session
   * @return the prompts
   */
  public final List<PromptDefinition> prompts(String server) {
    return PoolRuntime.await(promptsAsync(server));
  }

  /**
   * {@link #prompts}, without blocking.
   *
   * @param server the server's name in this session
   * @return its future
   */
  public final CompletableFuture<List<PromptDefinition>> promptsAsync(String server) {
    return list(server, ListKind.PROMPTS, PromptDefinition::new);
  }

  /**
   * Does what {@link #getPrompt} does, with types.
   *
   * @param server the server's name in this session
   * @param prompt the prompt's name
   * @param values its arguments
   * @return the content of each message, with its role
   */
  public final List<ContentBlock> prompt(String server, String prompt, Map<String, String> values) {
    return PoolRuntime.await(promptAsync(server, prompt, values));
  }

  /**
   * {@link #prompt}, without blocking.
   *
   * @param server the server's name in this session
   * @param prompt the prompt's name
   * @param values its arguments
   * @return its future
   */
  public final CompletableFuture<List<ContentBlock>> promptAsync(
      String server, String prompt, Map<String, String> values) {
    return fill(
        server,
        prompt,
        values,
        result ->
            result.get("messages").items().stream()
                .map(
                    message -> new ContentBlock(message.get("content"), message.get("role").text()))
                .toList());
  }

  /** {@return the status of each of this session's servers, in the order of their connection} */
  public final List<ServerStatus> status() {
    return handles.all().stream().map(ServerHandle::status).toList();
  }

  /**
   * Returns one server's status.
   *
   * @param name the server's name in this session
   * @return its status
   */
  public final ServerStatus status(String name) {
    return handle(name).status();
  }

  /**
   * Listens to the changes of state of this session's servers. Listeners hear them in order, on a
   * thread of the pool's. An exception that a listener throws is logged and ignored.
   *
   * @param listener the listener
   */
  public final void addStateListener(Consumer<StateEvent> listener) {
    events.stateListeners.add(requireNonNull(listener));
  }

  /**
   * Removes a listener.
   *
   * @param listener one that was added
   */
  public final void removeStateListener(Consumer<StateEvent> listener) {
    events.stateListeners.remove(listener);
  }

  /**
   * Listens to this session's calls, and to its servers' states, tools and logs.
   *
   * @param listener the listener
   */
  public final void addListener(McpListener listener) {
    events.listeners.add(requireNonNull(listener));
  }

  /**
   * Removes a listener.
   *
   * @param listener one that was added
   */
  public final void removeListener(McpListener listener) {
    events.listeners.remove(listener);
  }

  /** Asks the handler for the roots again, and tells the servers of {@link Scope#SESSION}. */
  public final void rootsChanged() {
    List<Path> roots = options.currentRoots();
    handles.all().forEach(handle -> handle.setRoots(roots));
  }

  /**
   * Opens a server as plain JSON-RPC, for a framework that has an MCP client of its own.
   *
   * @param server the server's name in this session
   * @param receiver gets each message for the client as JSON, in order, on a thread of the pool's
   * @return the channel
   */
  public final McpChannel openChannel(String server, Consumer<String> receiver) {
    McpChannel channel = new McpChannel(this, handle(server).name, requireNonNull(receiver));
    channels.add(channel);
    return channel;
  }

  /**
   * Frees the names and ends the calls, and returns at once. The processes that nobody else holds
   * stop in the background.
   */
  @Override
  public void close() {
    channels.forEach(McpChannel::close);
    handles.close();
    onClose.accept(this);
  }

  final ServerHandle handle(String name) {
    return handles.get(name);
  }

  private <T> CompletableFuture<List<T>> read(
      String server, String uri, Function<Json, T> convert) {
    return request(
        () ->
            handle(server)
                .call(
                    "resources/read",
                    Json.object("uri", uri),
                    CallOptions.defaults(),
                    answered ->
                        answered.reply().result().get("contents").items().stream()
                            .map(convert)
                            .toList()));
  }

  private <T> CompletableFuture<T> fill(
      String server, String prompt, Map<String, String> values, Function<Json, T> convert) {
    return request(
        () ->
            handle(server)
                .call(
                    "prompts/get",
                    Json.object("name", prompt).with("arguments", values),
                    CallOptions.defaults(),
                    answered -> convert.apply(answered.reply().result())));
  }

  private <T> CompletableFuture<List<T>> list(
      String server, ListKind kind, Function<Json, T> convert) {
    return attempt(
        () ->
            handle(server)
                .lists
                .list(kind)
                .thenApply(entries -> entries.stream().map(convert).toList()));
  }

  private List<ToolDefinition> define(String server, Collection<Json> tools) {
    return ServerLists.define(
        server, handles.all().stream().map(handle -> handle.name).toList(), tools);
  }

  private static Json parseArguments(String text) {
    try {
      Json arguments =
          text.isBlank() || text.strip().equals("null") ? Json.EMPTY_OBJECT : Json.parse(text);
      if (!arguments.isObject()) {
        throw new IllegalArgumentException("A tool's arguments must be a JSON object.");
      }
      return arguments;
    } catch (JsonException e) {
      throw new IllegalArgumentException(
          "The arguments are not valid JSON: " + e.getMessage() + ".", e);
    }
  }

  private static Map<String, McpException> failuresOf(
      Map<String, CompletableFuture<ServerStatus>> connects) {
    Map<String, McpException> failures = new LinkedHashMap<>();
    connects.forEach(
        (name, connect) -> {
          try {
            PoolRuntime.await(connect);
          } catch (McpException e) {
            failures.put(name, e);
          }
        });
    return Collections.unmodifiableMap(failures);
  }

  /**
   * Returns a request's own future, so that cancelling it tells the server. An exception becomes a
   * failed future.
   */
  private static <T> CompletableFuture<T> request(Supplier<CompletableFuture<T>> operation) {
    try {
      return operation.get();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }
}
