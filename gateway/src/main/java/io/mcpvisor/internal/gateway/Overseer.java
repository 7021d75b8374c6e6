package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.audit.CallLog;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.metrics.Metrics;
import io.mcpvisor.internal.policy.Approvals;
import io.mcpvisor.internal.policy.CallRecorder;
import io.mcpvisor.internal.policy.HeldCall;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.registry.ServerRegistry;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.sandbox.HomeGuard;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.telemetry.Telemetry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Creates and connects the parts that record, trace and decide on calls, for configured and
 * attached servers alike.
 */
final class Overseer implements AutoCloseable {
  /** One of these variables switches OpenTelemetry on. */
  private static final Pattern EXPORTS =
      Pattern.compile("OTEL_(EXPORTER_OTLP_(TRACES_|METRICS_)?ENDPOINT|(TRACES|METRICS)_EXPORTER)");

  final CallLog calls;
  final Approvals approvals;
  final RuleBook rules;
  final DefaultRules defaultRules;
  private final RuleBook attachedRules;
  private final boolean attachOnly;
  private final Pool pool;
  private final HomeGuard guard;
  private final Map<String, String> environment;
  private final @Nullable Telemetry telemetry;
  private final CallInterceptor receiving;
  private final CallInterceptor sending;

  /**
   * Finding a server's secrets takes long, and most calls need no masking. Only the event loop uses
   * this.
   */
  private final Map<ServerDefinition, SecretMasker> maskers = new WeakHashMap<>();

  Overseer(
      GatewayOptions options,
      Pool pool,
      HomeGuard guard,
      EventLoop loop,
      Log log,
      BiConsumer<String, HeldCall> onHeld) {
    this.pool = pool;
    this.guard = guard;
    this.environment = options.environment();
    this.calls = new CallLog(options.home(), options.config().gateway(), log, pool.clock());
    this.approvals = new Approvals(pool.memory().store(), loop, loop, onHeld);
    this.rules = new RuleBook(approvals);
    this.attachedRules = new RuleBook(approvals);
    this.attachOnly = options.attachOnly();
    this.defaultRules = new DefaultRules(DefaultRules.fileOf(options.home(), environment));
    this.telemetry = wantsTelemetry(environment) ? startTelemetry(log) : null;
    this.receiving = telemetry == null ? CallInterceptor.NONE : telemetry.receiving();
    this.sending = telemetry == null ? CallInterceptor.NONE : telemetry.sending();
    rules.change(options.config().rules());
    attachedRules.change(readAttachedRules(options.config()));
  }

  Oversight ofConfigured(
      ServerRegistry servers, ToIntFunction<Principal> rateLimits, Metrics metrics) {
    CallRecorder record =
        calls.recorder(
            name -> {
              ConfiguredServer server = servers.get(name);
              if (server == null) {
                return () -> SecretMasker.NONE;
              }
              ServerDefinition definition = server.definition();
              return () ->
                  maskers.computeIfAbsent(definition, own -> new SecretMasker(own, environment));
            });
    return new Oversight(rateLimits, List.of(metrics::count, record), rules, receiving, sending);
  }

  Oversight ofAttached(ServerDefinition server, Map<String, String> inherited) {
    Map<String, SecretMasker> own = new HashMap<>(0);
    CallRecorder record =
        calls.recorder(
            name ->
                () ->
                    own.computeIfAbsent(
                            server.name(), unused -> new SecretMasker(server, inherited))
                        .plus(guard.maskerOf(server)));
    return new Oversight(principal -> 0, List.of(record), attachedRules, receiving, sending);
  }

  /**
   * Blocks. The config of a gateway that {@code attach} has started has the default rules already.
   */
  Rules readAttachedRules(Config served) {
    boolean isDefault = served.file().toAbsolutePath().equals(defaultRules.file().toAbsolutePath());
    return attachOnly || isDefault ? served.rules() : served.rules().and(defaultRules.read());
  }

  void changeRules(Rules next, Rules nextAttached) {
    boolean attachedDiffer = attachedRules.change(nextAttached);
    if (rules.change(next) || attachedDiffer) {
      pool.relist(server -> true);
    }
  }

  /** Exports the last spans. Call this after the last call has ended. */
  @Override
  public void close() {
    if (telemetry != null) {
      telemetry.close();
    }
  }

  private static boolean wantsTelemetry(Map<String, String> environment) {
    return !"true".equalsIgnoreCase(environment.get("OTEL_SDK_DISABLED"))
        && environment.entrySet().stream()
            .anyMatch(
                variable ->
                    variable.getKey().startsWith("OTEL_")
                        && EXPORTS.matcher(variable.getKey()).matches()
                        && !variable.getValue().matches("|none"));
  }

  private static @Nullable Telemetry startTelemetry(Log log) {
    try {
      return new Telemetry(log::warn);
    } catch (RuntimeException e) {
      log.warn(
          "OpenTelemetry is off, because its variables cannot be used: "
              + e.getMessage()
              + " mcpvisor exports by OTLP, with the protocol http/protobuf.");
      return null;
    }
  }
}
