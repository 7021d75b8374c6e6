package io.mcpvisor.internal.cli.doctor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.oauth.CredentialProvider;
import io.mcpvisor.internal.pool.Lease;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.pool.Roots;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.sandbox.HomeGuard;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Starts a server once, under the same supervisor as in the gateway, and diagnoses the result. */
public final class StartupCheck implements SupervisorListener {
  /** Starting more servers at once would make each look slow. */
  private static final int MAX_CONCURRENT = 3;

  /** A client's first listing waits this long for a server, and some clients wait little longer. */
  private static final Duration SLOW = Duration.ofSeconds(5);

  /** Some servers answer the handshake and crash just after it. */
  private static final long SETTLE_MILLIS = 300;

  private static final int MAX_WARNINGS = 10;

  @GuardedBy("this")
  private final Set<String> warnings = new LinkedHashSet<>();

  @GuardedBy("this")
  private @Nullable String firstNoise;

  private StartupCheck() {}

  /**
   * Tries each server, and blocks until all have stopped. {@code inGateway} has their states in the
   * running gateway.
   */
  public static List<Diagnosis> ofAll(
      List<ServerDefinition> servers,
      Map<String, ServerState> inGateway,
      Duration limit,
      Home home,
      List<Path> configFiles,
      Map<String, String> environment) {
    CredentialProvider logins =
        new CredentialProvider(
            home, SecretStore.of(home, environment).encryption(), (server, warning) -> {});
    Pool pool =
        new Pool(
            Settings.DEFAULTS,
            environment,
            logins::decorate,
            Pins.Source.NONE,
            new HomeGuard(home, environment, () -> configFiles));
    ExecutorService threads =
        Executors.newFixedThreadPool(MAX_CONCURRENT, task -> DaemonThreads.create("trial", task));
    try {
      List<CompletableFuture<Diagnosis>> checks =
          servers.stream()
              .map(
                  server ->
                      CompletableFuture.supplyAsync(
                          () ->
                              compared(
                                  server,
                                  new StartupCheck().run(pool, server, limit),
                                  inGateway.get(server.name())),
                          threads))
              .toList();
      return checks.stream().map(CompletableFuture::join).toList();
    } finally {
      threads.shutdown();
      logins.close();
      pool.close("the trial is over");
    }
  }

  /** Says why a server is at fault, and what usually helps. */
  public static Finding explain(String server, ServerState state, FailureCause cause) {
    return state == ServerState.NEEDS_AUTH
        ? Finding.fault(
            "needs-auth",
            "It needs credentials. Correct those in its entry, or run: "
                + Text.command("login", server))
        : FailureHints.of(cause);
  }

  private Diagnosis run(Pool pool, ServerDefinition server, Duration limit) {
    if (server.settings().get(Setting.DISABLED)) {
      return new Diagnosis(server.name(), "is disabled, and was not tried", List.of(), null);
    } else if (server.endpoint() instanceof Endpoint.Invalid invalid) {
      String kind =
          VariableExpander.isAboutSecret(invalid.problem())
              ? "missing-secret"
              : VariableExpander.isAboutUnsetVariable(invalid.problem())
                  ? "missing-variable"
                  : "invalid";
      return new Diagnosis(
          server.name(),
          "has a wrong entry",
          List.of(Finding.fault(kind, invalid.problem())),
          null);
    }
    Lease lease = pool.lease(forOneStart(server, limit), this, Catalog.UNKNOWN, this);
    try {
      long start = pool.clock().millis();
      if (server.scope() != Scope.SHARED) {
        lease.server().setRoots(Roots.of(List.of(Path.of(""))));
      }
      lease.server().start().join();
      Duration took = Duration.ofMillis(pool.clock().millis() - start);
      DaemonThreads.pause(SETTLE_MILLIS);
      return diagnose(lease.server().status(), lease.server().catalog(), took);
    } finally {
      lease
          .release()
          .completeOnTimeout(null, 2 * server.settings().millis(Setting.STOP_TIMEOUT), MILLISECONDS)
          .join();
    }
  }

  private static ServerDefinition forOneStart(ServerDefinition server, Duration limit) {
    Settings settings =
        server
            .settings()
            .with(Setting.RESTART_ON_EXIT, false)
            .with(
                Setting.START_TIMEOUT,
                Collections.min(List.of(limit, server.settings().get(Setting.START_TIMEOUT))));
    return (server.scope() == Scope.SHARED ? server : server.in(Path.of("").toAbsolutePath()))
        .with(settings);
  }

  private synchronized Diagnosis diagnose(Status status, Catalog catalog, Duration took) {
    List<Finding> findings = new ArrayList<>();
    Status.Failure failure = status.lastFailure();
    if (failure != null) {
      findings.add(explain(status.name(), status.state(), failure.cause()));
    } else if (took.compareTo(SLOW) > 0) {
      findings.add(
          Finding.warning(
              "slow-start",
              "It is slow to start, so a first listing may miss its tools, and calls wait at each restart. If npx or uvx runs it, install it or pin its version."));
    }
    if (firstNoise != null) {
      findings.add(
          Finding.warning(
              "stdout-noise",
              "It writes log lines to stdout, which is for messages: "
                  + Text.quoted(firstNoise)
                  + ". mcpvisor skips them, but other clients may fail. Make it log to stderr."));
    }
    warnings.forEach(warning -> findings.add(Finding.warning("protocol", warning)));
    findings.addAll(ToolCheck.of(status.name(), catalog.entries(ListKind.TOOLS)));
    int tools = catalog.entries(ListKind.TOOLS).size();
    return failure != null
        ? new Diagnosis(
            status.name(),
            catalog.handshakeResult() == null ? "did not start" : "did not stay up",
            findings,
            failure.cause())
        : new Diagnosis(
            status.name(),
            "was ready in "
                + Units.duration(took)
                + ", with "
                + tools
                + (tools == 1 ? " tool" : " tools"),
            findings,
            null,
            catalog.entries(ListKind.TOOLS).keySet());
  }

  private static Diagnosis compared(
      ServerDefinition server, Diagnosis here, @Nullable ServerState inGateway) {
    List<Finding> findings = new ArrayList<>(here.findings());
    if (inGateway == ServerState.READY && here.isFault()) {
      findings.replaceAll(finding -> Finding.warning(finding.kind(), finding.text()));
      findings.add(
          Finding.warning(
              "differs",
              "It is ready in the gateway. The server may not allow a second process, or this shell lacks a variable that the gateway has."));
    } else if (inGateway == ServerState.INVALID && !here.isFault()) {
      // A restart would read the entry with the same variables, and fail.
      List<String> names =
          server.variables().keySet().stream()
              .filter(name -> !name.contains(" "))
              .sorted()
              .toList();
      findings.add(
          Finding.fault(
              "differs",
              "It works here, but is invalid in the gateway, which was started without a variable of this shell. Put "
                  + (names.isEmpty() ? "the variable" : String.join(", ", names))
                  + " in the file .env beside the config, and the server starts by itself."));
    } else if (inGateway != null && inGateway.isFault() && !here.isFault()) {
      findings.add(
          Finding.fault(
              "differs",
              "It works here, but is "
                  + inGateway
                  + " in the gateway, whose PATH, variables or folder may differ. If so, give its entry a full path, \"env\" or \"cwd\". To try it there again, run: "
                  + Text.command("restart", here.name())));
    }
    return here.with(findings);
  }

  @Override
  public void changed(StateTransition transition) {}

  @Override
  public void catalogChanged(Supervisor server, Set<ListKind> lists) {}

  @Override
  public synchronized void printed(String server, String line) {
    if (firstNoise == null && line.startsWith(Transport.NOISE)) {
      firstNoise = line.substring(Transport.NOISE.length());
    }
  }

  @Override
  public synchronized void warned(String server, String warning) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(warning);
    }
  }
}
