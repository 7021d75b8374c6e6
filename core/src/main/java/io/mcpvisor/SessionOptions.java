package io.mcpvisor;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a session works, and how it answers what servers ask. It is immutable.
 *
 * <p>A handler gets the request's {@code params} and returns its {@code result}, both as the
 * protocol writes them. It runs on a thread of the pool's and may block; the call's timeout stands
 * still meanwhile. It is interrupted if the answer is no longer wanted. If it throws, the server
 * gets an error. With no handler the server is refused.
 */
public final class SessionOptions {
  private static final SessionOptions DEFAULTS =
      new SessionOptions(null, null, Map.of(), Settings.DEFAULTS);

  final @Nullable Path workspace;
  final @Nullable Supplier<List<Path>> roots;

  /** By the capability that each stands for. */
  final Map<String, Function<Map<String, @Nullable Object>, Map<String, ?>>> handlers;

  /** The defaults for servers, and the pool's limit. */
  final Settings settings;

  private SessionOptions(
      @Nullable Path workspace,
      @Nullable Supplier<List<Path>> roots,
      Map<String, Function<Map<String, @Nullable Object>, Map<String, ?>>> handlers,
      Settings settings) {
    this.settings = settings;
    this.workspace = workspace;
    this.roots = roots;
    this.handlers = handlers;
  }

  /** {@return options with no workspace and no handlers} */
  public static SessionOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Sets the project folder. Sessions with the same one share the servers of {@link
   * Scope#WORKSPACE}. Without it, the first root counts.
   *
   * @param folder a folder that exists
   * @return the changed options
   */
  public SessionOptions withWorkspace(Path folder) {
    return new SessionOptions(requireNonNull(folder), roots, handlers, settings);
  }

  /**
   * Sets the roots for servers of {@link Scope#SESSION}. Without it, their one root is the
   * workspace.
   *
   * @param handler asked when a server is connected, and on {@link McpSession#rootsChanged}
   * @return the changed options
   */
  public SessionOptions withRoots(Supplier<List<Path>> handler) {
    return new SessionOptions(workspace, requireNonNull(handler), handlers, settings);
  }

  /**
   * Sets what answers {@code sampling/createMessage}.
   *
   * @param handler from the request's params to its result
   * @return the changed options
   */
  public SessionOptions withSampling(
      Function<Map<String, @Nullable Object>, Map<String, ?>> handler) {
    return withHandler("sampling", handler);
  }

  /**
   * Sets what answers {@code elicitation/create}, for forms and for URLs.
   *
   * @param handler from the request's params to its result
   * @return the changed options
   */
  public SessionOptions withElicitation(
      Function<Map<String, @Nullable Object>, Map<String, ?>> handler) {
    return withHandler("elicitation", handler);
  }

  /**
   * Sets a setting for each server whose spec leaves it out.
   *
   * @param name as for {@link ServerSpec#withSetting}
   * @param value as for {@link ServerSpec#withSetting}
   * @return the changed options
   * @throws IllegalArgumentException if there is no such setting, or the value does not fit it
   */
  public SessionOptions withServerDefault(String name, Object value) {
    return with(ServerSpec.settingNamed(name), value);
  }

  /**
   * Sets how many programs a pool may run at once, for all its sessions. Only {@link
   * McpPool#create(SessionOptions)} reads this.
   *
   * @param limit 256 by default
   * @return the changed options
   */
  public SessionOptions withMaxProcesses(int limit) {
    return with(Setting.MAX_PROCESSES, limit);
  }

  private <T> SessionOptions with(Setting<T> setting, Object value) {
    return new SessionOptions(
        workspace, roots, handlers, settings.with(setting, setting.check(value)));
  }

  Json capabilities() {
    Json bothModes = Json.object("form", Json.EMPTY_OBJECT).with("url", Json.EMPTY_OBJECT);
    return Json.object(
            "sampling",
            handlers.containsKey("sampling") ? Json.object("tools", Json.EMPTY_OBJECT) : null)
        .with("elicitation", handlers.containsKey("elicitation") ? bothModes : null);
  }

  List<Path> currentRoots() {
    return roots != null
        ? List.copyOf(roots.get())
        : workspace != null ? List.of(workspace) : List.of();
  }

  private SessionOptions withHandler(
      String capability, Function<Map<String, @Nullable Object>, Map<String, ?>> handler) {
    Map<String, Function<Map<String, @Nullable Object>, Map<String, ?>>> changed =
        new HashMap<>(handlers);
    changed.put(capability, handler);
    return new SessionOptions(workspace, roots, Map.copyOf(changed), settings);
  }
}
