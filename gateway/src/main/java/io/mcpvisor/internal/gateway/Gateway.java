package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.admin.ActionLog;
import io.mcpvisor.internal.admin.CallRoutes;
import io.mcpvisor.internal.admin.ControlRoutes;
import io.mcpvisor.internal.admin.DashboardRoutes;
import io.mcpvisor.internal.admin.DecisionRoutes;
import io.mcpvisor.internal.admin.GatewayRoutes;
import io.mcpvisor.internal.admin.HealthRoutes;
import io.mcpvisor.internal.admin.LoginRoutes;
import io.mcpvisor.internal.admin.ServerQuery;
import io.mcpvisor.internal.admin.SizeRoutes;
import io.mcpvisor.internal.admin.SwitchRoutes;
import io.mcpvisor.internal.attach.AttachListener;
import io.mcpvisor.internal.attach.AttachedServers;
import io.mcpvisor.internal.auth.AdminCredentials;
import io.mcpvisor.internal.auth.Authenticator;
import io.mcpvisor.internal.auth.OwnerKey;
import io.mcpvisor.internal.auth.TokenFile;
import io.mcpvisor.internal.auth.TokenRegistry;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.LastGoodEntries;
import io.mcpvisor.internal.endpoint.McpEndpoint;
import io.mcpvisor.internal.endpoint.RequestRouter;
import io.mcpvisor.internal.endpoint.RouteHandler;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.HttpServer;
import io.mcpvisor.internal.incident.Alerts;
import io.mcpvisor.internal.incident.IncidentMonitor;
import io.mcpvisor.internal.incident.IncidentStore;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.metrics.Metrics;
import io.mcpvisor.internal.oauth.CredentialProvider;
import io.mcpvisor.internal.oauth.LoginService;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.HeldCall;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.registry.ServerDirectory;
import io.mcpvisor.internal.registry.ServerRegistry;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.sandbox.HomeGuard;
import io.mcpvisor.internal.search.Embedder;
import io.mcpvisor.internal.search.ModelProcess;
import io.mcpvisor.internal.search.ToolSearch;
import io.mcpvisor.internal.secret.Encryption;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.session.ClosedSessions;
import io.mcpvisor.internal.session.SessionIdSigner;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.DiskExecutor;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.storage.SavedCatalogs;
import io.mcpvisor.internal.vitals.Vitals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A running gateway. This class creates and connects the parts, and stops them in order.
 *
 * <p>Sessions, routes and the registry of servers are used only on the <i>event loop</i>, so they
 * need no locks. The loop never uses the disk. It reads through a {@link DiskExecutor}, and writes
 * through the {@link AsyncFileWriter} and the {@link Log}.
 */
public final class Gateway implements AutoCloseable {
  /** A gateway that {@code attach} started stops after this long with no attached server. */
  private static final Duration LINGER = Duration.ofSeconds(60);

  private final Config initialConfig;
  private final boolean attachOnly;
  private final AttachListener attachListener;
  private final AttachedServers attached;
  private final ResettableTimer idleShutdown;
  private final ServerRegistry servers;
  private final ConfigPreparer configPreparer;
  private final ConfigApplier configApplier;
  private final ConfigWatcher configWatcher;
  private final InstanceLock instanceLock;
  private final GatewayInfoFile address;
  private final HomeKeeper homeKeeper;
  private final Restarter restarter;
  private final Log log;
  private final AsyncFileWriter fileWriter;
  private final Pool pool;
  private final Vitals vitals;
  private final EventLoop loop;
  private final DiskExecutor homeDisk;
  private final McpEndpoint mcp;
  private final List<HttpServer> http;
  private final Encryption encryption;
  private final CredentialProvider logins;
  private final TokenRegistry tokens;
  private final Alerts alerts;
  private final IncidentMonitor incidentMonitor;
  private final Metrics metrics;
  private final PinStore pins;
  private final Overseer overseer;
  private final Instant startedAt = Instant.now();
  private final CompletableFuture<Void> stopRequested = new CompletableFuture<>();

  private volatile boolean restarting;
  private volatile List<Path> configFiles = List.of();

  private Gateway(GatewayOptions options, Successor successor, InstanceLock instanceLock, Log log)
      throws IOException {
    Config config = options.config();
    this.initialConfig = config;
    this.instanceLock = instanceLock;
    this.log = log;
    this.attachOnly = options.attachOnly();
    this.attachListener = new AttachListener(options.attachParser());
    Home home = instanceLock.home();
    Settings settings = initialConfig.gateway();
    restarter = new Restarter(Installation.ofThisProcess(), successor, this::handOver, log::say);
    address = instanceLock.describe(options, attachListener.address());
    homeKeeper = new HomeKeeper(home, instanceLock.lock(), address, log::warn);
    homeKeeper.publishAddress();
    SessionIdSigner ids = SessionIdSigner.load(home.sessionKey(), log::warn);
    homeKeeper.keep(home.sessionKey().path(), () -> ids.saveIfMissing(home.sessionKey()));
    fileWriter = new AsyncFileWriter(log::warn);
    SavedCatalogs catalogs = new SavedCatalogs(home, fileWriter, log::warn);

    encryption = SecretStore.of(home, options.environment()).encryption();
    logins = new CredentialProvider(home, encryption, log::about);
    if (Files.isDirectory(home.logins())) {
      DaemonThreads.startDeferrable(
          "logins", () -> CredentialProvider.encryptLogins(home, encryption, log::warn));
    }
    PinReporter pinReporter = new PinReporter(log);
    pins = new PinStore(home, fileWriter, pinReporter::report, log::warn);
    HomeGuard guard = new HomeGuard(home, options.environment(), () -> configFiles);
    pool = new Pool(settings, options.environment(), logins::decorate, pins, guard);
    ServerEventPublisher events = new ServerEventPublisher(log, catalogs, pool.memory().replies());
    vitals = new Vitals(log, fileWriter, pool.clock(), restarter::isDue);
    log.say(
        "mcpvisor "
            + BuildInfo.VERSION
            + (attachOnly
                ? " runs attached servers alone"
                : " is serving " + config.file() + " (" + config.dialect() + ") at " + url())
            + "; the log is "
            + home.log());
    config.warnings().forEach(log::warn);

    // Start the servers first, so that they start while Netty's classes load.
    servers = new ServerRegistry(pool, catalogs, events, log::say);
    configPreparer = new ConfigPreparer(instanceLock, attachOnly, pins, new LastGoodEntries(), log);
    servers.apply(prepare(config));
    loop = new EventLoop();
    configApplier = new ConfigApplier(config, loop, log);
    alerts = new Alerts(pool.web(), options.environment(), log);
    alerts.configure(config.alerting());
    pinReporter.connect(alerts, loop);
    overseer = new Overseer(options, pool, guard, loop, log, this::callHeld);
    attached =
        new AttachedServers(pool, settings, catalogs, ids::digest, overseer::ofAttached, events);
    attachListener.serve(attached, vitals::refused);
    ServerDirectory directory = new ServerDirectory(servers, attached::all);
    vitals.watchLoop(loop);
    homeDisk = new DiskExecutor("home reader", loop, loop);
    idleShutdown = new ResettableTimer(loop, Runnable::run, () -> stopRequested.complete(null));
    ClosedSessions closed = new ClosedSessions(home.closedSessions(), fileWriter, log::warn);
    homeKeeper.keep(home.closedSessions().path(), closed::saveAgain);
    SessionStore sessions = new SessionStore(ids, closed, config.gateway(), loop);
    IncidentStore incidents = new IncidentStore(home.incidents(), fileWriter, loop, log::warn);
    incidentMonitor = new IncidentMonitor(directory, incidents, alerts, loop);
    metrics = new Metrics(servers, configApplier::hasProblem);
    tokens = new TokenRegistry(new TokenFile(home.tokens()), homeDisk, sessions, loop, log::warn);
    BindSafetyCheck.warnOfExposure(instanceLock.forClients(), settings, tokens, log);
    Embedder model =
        settings
            .get(Setting.SEARCH_MODEL)
            .map(jar -> new ModelProcess(pool, Path.of(jar), home.models(), log))
            .orElse(null);
    mcp =
        new McpEndpoint(
            servers,
            sessions,
            newPipeline(settings),
            new ToolSearch(model),
            settings,
            pool.memory(),
            loop,
            log::warn);
    OwnerKey key = OwnerKey.loadOrCreate(home.ownerKey(), log::warn);
    homeKeeper.keep(home.ownerKey().path(), () -> key.save(home.ownerKey()));
    RequestRouter router =
        newRouter(
            new ServerQuery(directory),
            incidents,
            new AdminCredentials(address.token(), key, loop));
    mcp.notifier().changeConfig(config.presets(), () -> {});
    events.connect(mcp.notifier(), incidentMonitor, this::entriesChanged, loop);
    loop.execute(this::entriesChanged);
    http = instanceLock.sockets().stream().map(socket -> serveHttp(socket, router)).toList();
    catalogs.prune(config.servers());
    pins.prune();
    configWatcher = watchConfig(options.source());
    homeKeeper.start(() -> stopRequested.complete(null));
    restarter.start();
  }

  /** Starts a gateway, and returns when it accepts requests. Its servers may still be starting. */
  public static Gateway start(GatewayOptions options, Successor successor) throws StartException {
    Home home = options.home();
    Settings settings = options.config().gateway();
    InstanceLock instanceLock =
        InstanceLock.take(
            home,
            options.address(),
            BindSafetyCheck.check(options.address(), settings),
            options.makeWay());
    Log log = new Log(home, settings.get(Setting.MAX_LOG_SIZE), options.console());
    try {
      return new Gateway(options, successor, instanceLock, log);
    } catch (IOException e) {
      log.close();
      instanceLock.close();
      throw InstanceLock.unusable(home, e);
    }
  }

  /** Returns the URL of the MCP endpoint. */
  public String url() {
    return instanceLock.forClients().url() + "/mcp";
  }

  /**
   * Returns a future that completes when the gateway should stop. The caller must then close it.
   */
  public CompletableFuture<Void> stopRequested() {
    return stopRequested;
  }

  /** Returns whether the caller must start the {@link Successor} after closing this gateway. */
  public boolean isRestarting() {
    return restarting;
  }

  public GatewayInfoFile address() {
    return address;
  }

  /** Gives running calls {@code drainTimeout} to finish, and then stops every server. */
  @Override
  public void close() {
    restarter.close();
    configWatcher.close();
    attachListener.beginToStop();
    CompletableFuture<Void> detached = attached.close();
    log.say("Stopping.");
    loop.execute(configApplier::close);
    loop.execute(overseer.approvals::close);
    http.forEach(HttpServer::stopListening);
    CompletableFuture<Void> drained = new CompletableFuture<>();
    loop.execute(() -> mcp.drain(drained));
    loop.schedule(
        initialConfig.gateway().millis(Setting.DRAIN_TIMEOUT), () -> drained.complete(null));
    drained.join();
    detached.join();
    CompletableFuture.runAsync(incidentMonitor::close, loop).join();
    logins.close();
    vitals.close();
    pool.close("the gateway is shutting down");
    loop.execute(mcp::closeStreams);
    loop.close();
    overseer.close();
    homeKeeper.close();
    fileWriter.close();
    log.say("Stopped.");
    log.close();
    overseer.calls.close();
    instanceLock.close();
    attachListener.close();
  }

  private void handOver() {
    restarting = !stopRequested.isDone();
    stopRequested.complete(null);
  }

  private void entriesChanged() {
    loop.assertInside();
    idleShutdown.clear();
    if (attachOnly && attached.all().isEmpty()) {
      idleShutdown.scheduleIn(LINGER);
    }
  }

  private RequestRouter newRouter(
      ServerQuery query, IncidentStore incidents, AdminCredentials admin) {
    Settings settings = initialConfig.gateway();
    Home home = instanceLock.home();
    ActionLog actions = new ActionLog(log);
    // Reading a whole log takes long, and an edit may wait for a lock. Neither may hold up the
    // checks of tokens.
    DiskExecutor logDisk = new DiskExecutor("log reader", loop, loop);
    DiskExecutor editDisk = new DiskExecutor("editor", loop, loop);
    ControlRoutes control =
        new ControlRoutes(
            List.of(
                new GatewayRoutes(query, incidents, admin, new Control(), actions, logDisk, loop)
                    .routes(),
                new CallRoutes(overseer.calls, home.audit(), logDisk).routes(),
                new SizeRoutes(query, overseer.rules::current, home.audit(), logDisk).routes(),
                new DecisionRoutes(
                        overseer.approvals,
                        pins,
                        name -> pool.relist(name::equals),
                        actions,
                        editDisk)
                    .routes(),
                new SwitchRoutes(query, initialConfig.file(), home, actions, editDisk).routes(),
                new LoginRoutes(
                        query,
                        (name, remote) ->
                            new LoginService(
                                name,
                                remote,
                                home,
                                encryption,
                                pool.web(),
                                pool.clock(),
                                log::warn),
                        actions,
                        loop)
                    .routes()));
    List<RouteHandler> routes =
        List.of(
            new HealthRoutes(servers),
            metrics,
            control,
            new DashboardRoutes(
                query,
                incidents,
                admin,
                overseer.rules::current,
                configApplier::hasProblem,
                homeDisk,
                loop));
    return new RequestRouter(
        new Authenticator(settings, admin, tokens), attachOnly ? null : mcp, routes, log::warn);
  }

  private HttpServer serveHttp(BoundSocket bound, RequestRouter router) {
    Settings limits = initialConfig.gateway();
    return new HttpServer(
        bound.socket(), bound.tls(), loop, limits, pool.memory(), router, vitals::refused);
  }

  private CallPipeline newPipeline(Settings settings) {
    int rateLimit = settings.get(Setting.RATE_LIMIT);
    return new CallPipeline(
        pool.memory().replies(),
        loop,
        overseer.ofConfigured(
            servers, principal -> tokens.rateLimitOf(principal, rateLimit), metrics));
  }

  private void callHeld(String id, HeldCall call) {
    alerts.callHeld(id, call.use(), call.serverState(), loop.now());
  }

  private ServerRegistry.Update prepare(Config next) {
    configFiles = next.sources();
    return servers.prepare(configPreparer.prepare(next));
  }

  private ConfigWatcher watchConfig(ConfigWatcher.Source source) {
    ConfigApplier.Parts parts =
        new ConfigApplier.Parts(servers, mcp.notifier(), tokens, alerts, incidentMonitor, metrics);
    return new ConfigWatcher(
        initialConfig,
        List.of(overseer.defaultRules.file()),
        source,
        changed -> {
          ServerRegistry.Update update = prepare(changed);
          Rules attachedRules = overseer.readAttachedRules(changed);
          loop.execute(
              () -> {
                overseer.changeRules(changed.rules(), attachedRules);
                configApplier.apply(changed, update, parts);
              });
        },
        problem -> loop.execute(() -> configApplier.reportUnreadable(problem)));
  }

  private final class Control implements GatewayRoutes.GatewayControl {
    @Override
    public Json describe() {
      return Json.object("version", BuildInfo.VERSION)
          .with("pid", ProcessHandle.current().pid())
          .with("url", attachOnly ? Json.NULL : url())
          .with("attachOnly", attachOnly)
          .with("startedAt", startedAt)
          .with("config", address.config())
          .with("log", log().toString())
          .with("requireAuth", initialConfig.gateway().get(Setting.REQUIRE_AUTH))
          .with("shortages", vitals.shortages())
          .with("configProblem", configApplier.problem())
          .with("upgradeNotice", Json.of(restarter.notice()));
    }

    @Override
    public Path log() {
      return instanceLock.home().log();
    }

    @Override
    public void requestStop() {
      stopRequested.complete(null);
    }

    @Override
    public CompletableFuture<Optional<String>> requestRestart() {
      return restarter.request();
    }
  }
}
