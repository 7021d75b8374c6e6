package io.mcpvisor.internal.settings;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One setting, under the name that config files and error messages use.
 *
 * @param <T> the type of its value
 */
public record Setting<T>(String name, Type type, T fallback) {
  /** The kinds of value that a setting can have. */
  public enum Type {
    DURATION,
    /** A duration that may be zero. */
    DELAY,
    SIZE,
    /** A size that may exceed 1 GiB. */
    MEMORY,
    /** A whole number of at least 1. */
    COUNT,
    /** A whole number, where 0 means no limit. */
    COUNT_OR_UNLIMITED,
    FLAG,
    SCOPE,
    REPLAY,
    /** One of {@link #REVISIONS}. */
    REVISION,
    NAMES,
    /** A path, which is made absolute when the config is read. */
    PATH,
    PATHS,
    /** Regular expressions. */
    PATTERNS,
    TEXT,
    /** A map from names to texts. */
    TEXTS
  }

  public static final int SMALLEST_SIZE = 1 << 10;
  public static final int LARGEST_SIZE = 1 << 30;
  public static final long SMALLEST_MEMORY = 1 << 20;

  /** The cap on durations. It is effectively forever, and too small to cause an overflow. */
  public static final Duration LONGEST = Duration.ofDays(365);

  /** The revisions of the protocol that a server can be pinned to, newest first. */
  public static final List<String> REVISIONS =
      List.of("2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

  public static final Setting<Duration> START_TIMEOUT = seconds("startTimeout", 180);
  public static final Setting<Duration> CALL_TIMEOUT = seconds("callTimeout", 300);
  public static final Setting<Integer> MAX_TIMEOUT_FACTOR = count("maxTimeoutFactor", 12);
  public static final Setting<Duration> WAIT_TIMEOUT = seconds("waitTimeout", 45);
  public static final Setting<Duration> LIST_TIMEOUT = seconds("listTimeout", 5);
  public static final Setting<Duration> STOP_TIMEOUT = seconds("stopTimeout", 5);

  public static final Setting<Boolean> RESTART_ON_EXIT = flag("restartOnExit", true);
  public static final Setting<Integer> MAX_RESTARTS =
      new Setting<>("maxRestarts", Type.COUNT_OR_UNLIMITED, 0);
  public static final Setting<Duration> RESTART_DELAY =
      new Setting<>("restartDelay", Type.DELAY, Duration.ofMillis(250));
  public static final Setting<Duration> MAX_RESTART_DELAY = seconds("maxRestartDelay", 30);
  public static final Setting<Duration> STABLE_AFTER = seconds("stableAfter", 30);
  public static final Setting<Integer> FAIL_AFTER = count("failAfter", 8);
  public static final Setting<Duration> FAILED_RETRY_INTERVAL = seconds("failedRetryInterval", 300);
  public static final Setting<Duration> START_COOLDOWN = delay("startCooldown", 2);
  public static final Setting<ReplayPolicy> REPLAY =
      new Setting<>("replay", Type.REPLAY, ReplayPolicy.READ_ONLY);
  public static final Setting<Boolean> RESTART_NOTICE = flag("restartNotice", true);

  public static final Setting<List<String>> RESTART_ON =
      new Setting<>("restartOn", Type.PATTERNS, List.of());
  public static final Setting<Long> MAX_MEMORY =
      new Setting<>("maxMemory", Type.MEMORY, Long.MAX_VALUE);

  /** Internal. It keeps the proxy's calls waiting while the gateway restarts. */
  public static final Setting<Boolean> WAIT_OUT_FAILED_STARTS = flag("waitOutFailedStarts", false);

  public static final Setting<Duration> PROBE_INTERVAL = seconds("probeInterval", 10);
  public static final Setting<Duration> PROBE_TIMEOUT = seconds("probeTimeout", 10);
  public static final Setting<Integer> PROBE_MISSES = count("probeMisses", 2);
  public static final Setting<Duration> BUSY_GRACE = delay("busyGrace", 120);

  public static final Setting<Scope> SCOPE = new Setting<>("scope", Type.SCOPE, Scope.SHARED);
  public static final Setting<Optional<String>> PROTOCOL_VERSION =
      new Setting<>("protocolVersion", Type.REVISION, Optional.empty());
  public static final Setting<Boolean> SPARE = flag("spare", false);
  public static final Setting<Boolean> LAZY = flag("lazy", false);
  public static final Setting<Duration> IDLE_TIMEOUT = delay("idleTimeout", 0);

  public static final Setting<List<String>> TAGS = new Setting<>("tags", Type.NAMES, List.of());
  public static final Setting<List<String>> ENABLED_TOOLS =
      new Setting<>("enabledTools", Type.NAMES, List.of("*"));
  public static final Setting<List<String>> DISABLED_TOOLS =
      new Setting<>("disabledTools", Type.NAMES, List.of());
  public static final Setting<Map<String, String>> DESCRIPTIONS =
      new Setting<>("toolDescriptionOverrides", Type.TEXTS, Map.of());
  public static final Setting<Optional<String>> INSTRUCTIONS =
      new Setting<>("instructionOverride", Type.TEXT, Optional.empty());

  public static final Setting<List<String>> ENV_FILTER =
      new Setting<>("envFilter", Type.NAMES, List.of());
  public static final Setting<Boolean> DISABLED = flag("disabled", false);
  public static final Setting<List<String>> LISTED_TOOLS =
      new Setting<>("listedTools", Type.NAMES, List.of());
  public static final Setting<Integer> MAX_RESULT_SIZE = size("maxResultSize", LARGEST_SIZE);
  public static final Setting<Boolean> PIN = flag("pin", false);
  public static final Setting<Boolean> OPTIONAL = flag("optional", false);
  public static final Setting<Boolean> KEEP_CHILDREN = flag("keepChildren", false);
  public static final Setting<Boolean> INHERIT_PARENT_ENV = flag("inheritParentEnv", true);

  public static final Setting<Integer> MAX_MESSAGE_SIZE = size("maxMessageSize", 64 << 20);
  public static final Setting<Integer> MAX_NESTING = count("maxNesting", Json.DEFAULT_MAX_NESTING);
  public static final Setting<Integer> MAX_CALLS = count("maxCalls", 1024);
  public static final Setting<Integer> MAX_PAGES = count("maxPages", 100);
  public static final Setting<Integer> MAX_TOOLS = count("maxTools", 10_000);
  public static final Setting<Integer> MAX_STDERR = size("maxStderr", 3 << 10);

  public static final Setting<Boolean> ONE_MCP_NAMES = flag("oneMcpNames", false);
  public static final Setting<Boolean> BUILT_IN_TOOLS = flag("builtInTools", false);

  public static final Setting<Optional<String>> SEARCH_MODEL =
      new Setting<>("searchModel", Type.PATH, Optional.empty());
  public static final Setting<Boolean> REQUIRE_AUTH = flag("requireAuth", false);
  public static final Setting<List<String>> ALLOWED_HOSTS =
      new Setting<>("allowedHosts", Type.NAMES, List.of());
  public static final Setting<List<String>> ALLOWED_ORIGINS =
      new Setting<>("allowedOrigins", Type.NAMES, List.of());
  public static final Setting<List<String>> WORKSPACES =
      new Setting<>("workspaces", Type.PATHS, List.of());
  public static final Setting<Optional<String>> TLS_CERT =
      new Setting<>("tlsCert", Type.PATH, Optional.empty());
  public static final Setting<Optional<String>> TLS_KEY =
      new Setting<>("tlsKey", Type.PATH, Optional.empty());
  public static final Setting<Integer> RATE_LIMIT =
      new Setting<>("rateLimit", Type.COUNT_OR_UNLIMITED, 0);
  public static final Setting<Boolean> AUDIT = flag("audit", true);
  public static final Setting<Boolean> AUDIT_ARGUMENTS = flag("auditArguments", false);
  public static final Setting<Boolean> AUDIT_RESULTS = flag("auditResults", false);
  public static final Setting<Duration> RECEIVE_TIMEOUT = seconds("receiveTimeout", 20);
  public static final Setting<Integer> MAX_CONNECTIONS = count("maxConnections", 20_000);
  public static final Setting<Integer> MAX_PROCESSES = count("maxProcesses", 256);
  public static final Setting<Integer> MAX_SESSIONS = count("maxSessions", 10_000);
  public static final Setting<Duration> SESSION_TIMEOUT = seconds("sessionTimeout", 1800);
  public static final Setting<Duration> DRAIN_TIMEOUT = delay("drainTimeout", 5);
  public static final Setting<Integer> MAX_LOG_SIZE = size("maxLogSize", 10 << 20);

  public static final List<Setting<?>> OF_A_SERVER =
      List.of(
          START_TIMEOUT,
          CALL_TIMEOUT,
          MAX_TIMEOUT_FACTOR,
          WAIT_TIMEOUT,
          LIST_TIMEOUT,
          STOP_TIMEOUT,
          RESTART_ON_EXIT,
          MAX_RESTARTS,
          RESTART_DELAY,
          MAX_RESTART_DELAY,
          STABLE_AFTER,
          FAIL_AFTER,
          FAILED_RETRY_INTERVAL,
          START_COOLDOWN,
          REPLAY,
          RESTART_NOTICE,
          RESTART_ON,
          MAX_MEMORY,
          PROBE_INTERVAL,
          PROBE_TIMEOUT,
          PROBE_MISSES,
          BUSY_GRACE,
          SCOPE,
          PROTOCOL_VERSION,
          LAZY,
          SPARE,
          IDLE_TIMEOUT,
          TAGS,
          ENABLED_TOOLS,
          DISABLED_TOOLS,
          LISTED_TOOLS,
          MAX_RESULT_SIZE,
          PIN,
          DESCRIPTIONS,
          INSTRUCTIONS,
          ENV_FILTER,
          DISABLED,
          OPTIONAL,
          KEEP_CHILDREN,
          INHERIT_PARENT_ENV,
          MAX_MESSAGE_SIZE,
          MAX_NESTING,
          MAX_CALLS,
          MAX_PAGES,
          MAX_TOOLS,
          MAX_STDERR);

  public static final List<Setting<?>> OF_THE_GATEWAY =
      List.of(
          MAX_MESSAGE_SIZE,
          MAX_NESTING,
          MAX_PROCESSES,
          MAX_SESSIONS,
          SESSION_TIMEOUT,
          DRAIN_TIMEOUT,
          MAX_LOG_SIZE,
          ONE_MCP_NAMES,
          BUILT_IN_TOOLS,
          SEARCH_MODEL,
          REQUIRE_AUTH,
          ALLOWED_HOSTS,
          ALLOWED_ORIGINS,
          WORKSPACES,
          TLS_CERT,
          TLS_KEY,
          RATE_LIMIT,
          AUDIT,
          AUDIT_ARGUMENTS,
          AUDIT_RESULTS,
          RECEIVE_TIMEOUT,
          MAX_CONNECTIONS);

  /** The settings that apply when a process starts, so that changing one needs a restart. */
  public static final List<Setting<?>> OF_A_PROCESS =
      List.of(
          SCOPE, PROTOCOL_VERSION, SPARE, DISABLED, KEEP_CHILDREN, INHERIT_PARENT_ENV, ENV_FILTER);

  /**
   * Validates a value that a program supplies, and returns it in the form in which it is stored.
   *
   * @throws IllegalArgumentException if the value is not valid for this setting
   */
  @SuppressWarnings("unchecked") // The setting's type determines the value's class.
  public T check(Object value) {
    Object checked = SettingValues.convert(type, value);
    if (checked == null) {
      throw new IllegalArgumentException(
          "The setting "
              + name
              + " cannot be "
              + Text.quoted(value.toString())
              + ". It must be "
              + SettingValues.describe(type)
              + ".");
    }
    return (T) checked;
  }

  private static Setting<Duration> delay(String name, int seconds) {
    return new Setting<>(name, Type.DELAY, Duration.ofSeconds(seconds));
  }

  private static Setting<Duration> seconds(String name, int seconds) {
    return new Setting<>(name, Type.DURATION, Duration.ofSeconds(seconds));
  }

  private static Setting<Integer> count(String name, int fallback) {
    return new Setting<>(name, Type.COUNT, fallback);
  }

  private static Setting<Integer> size(String name, int bytes) {
    return new Setting<>(name, Type.SIZE, bytes);
  }

  private static Setting<Boolean> flag(String name, boolean fallback) {
    return new Setting<>(name, Type.FLAG, fallback);
  }
}
