package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.config.OwnAddress;
import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.home.SavedCatalogs;
import io.mcpvisor.internal.home.Saver;
import io.mcpvisor.internal.home.StoredFile;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.HttpServer;
import io.mcpvisor.internal.http.Routes;
import io.mcpvisor.internal.incident.Alerts;
import io.mcpvisor.internal.incident.Histories;
import io.mcpvisor.internal.incident.Sentries;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.metrics.Metrics;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.scope.Mounts;
import io.mcpvisor.internal.session.ClosedSessions;
import io.mcpvisor.internal.session.SessionIds;
import io.mcpvisor.internal.session.Sessions;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.wire.Product;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A running gateway: the pool, with HTTP in front of it and a home behind it. */
public final class Gateway implements AutoCloseable {
  private final Config first;
  private final Mounts servers;
  private final ConfigWatch watch;
  private final Premises premises;
  private final Log log;
  private final Saver saver;
  private final Pool pool;
  private final EventLoop loop;
  private final Front front;
  private final HttpServer http;
  private final Alerts alerts;
  private final Sentries sentries;
  private final Metrics metrics;
  private final Instant startedAt = Instant.now();
  private final CompletableFuture<Void> stopRequested = new CompletableFuture<>();

  // On the event loop only.
  private Config config;

  /** Why the file on disk is not the one in use; null if it is. */
  private @Nullable String configProblem;

  private boolean closing;

  private Gateway(
      Config config,
      ConfigWatch.Source source,
      Premises premises,
      Map<String, String> environment,
      Log log)
      throws IOException {
    this.first = config;
    this.config = config;
    this.premises = premises;
    this.log = log;
    Home home = premises.home();
    Address address = publishAddress();
    SessionIds ids = SessionIds.load(home.sessionKey(), log::warn);
    saver = new Saver(log::warn);
    SavedCatalogs catalogs = new SavedCatalogs(home, saver, log::warn);
    ServerNews news = new ServerNews(log, catalogs);
    pool = new Pool(config.gateway(), environment);
    log.say(
        "mcpvisor "
            + Product.VERSION
            + " is serving "
            + config.file()
            + " ("
            + config.dialect()
            + ") at "
            + url()
            + "; the log is "
            + home.log());
    config.warnings().forEach(log::warn);

    // The servers start first, so that they load while Netty does.
    servers = new Mounts(pool, catalogs, news, log::say);
    servers.apply(withoutLoops(config));
    loop = new EventLoop();
    Sessions sessions =
        new Sessions(
            ids,
            new ClosedSessions(home.closedSessions(), saver, log::warn),
            config.gateway(),
            loop);
    Histories histories = new Histories(home.incidents(), saver, loop, log::warn);
    alerts = new Alerts(pool.web(), environment, log);
    alerts.configure(config.alerting());
    sentries = new Sentries(servers, histories, alerts, loop);
    metrics = new Metrics(servers, () -> configProblem != null);
    Owner owner = new Owner(address.token(), loop);
    List<Routes> routes =
        List.of(
            new HealthRoutes(servers),
            metrics,
            new ControlRoutes(servers, histories, owner, new Subject(), loop),
            new DashboardRoutes(servers, histories, owner, loop));
    front =
        new Front(
            servers,
            sessions,
            routes,
            new Reception(metrics),
            config.gateway(),
            pool.memory().replies(),
            loop,
            log);
    front.configChanged(config.presets(), false);
    news.tell(front, sentries, loop);
    http = new HttpServer(premises.socket(), loop, config.gateway(), pool.memory(), front::serve);
    catalogs.prune(config.servers());
    watch =
        new ConfigWatch(
            config,
            source,
            changed -> loop.execute(() -> apply(changed)),
            problem -> loop.execute(() -> refuse(problem)));
  }

  /**
   * Returns once it serves. Its servers may still be starting.
   *
   * @param source gives the config again when its files change
   * @param environment what the servers inherit
   */
  public static Gateway start(
      Config config,
      ConfigWatch.Source source,
      Home home,
      InetSocketAddress address,
      Map<String, String> environment,
      PrintStream console)
      throws StartException {
    Premises premises = Premises.take(home, address);
    Log log = new Log(home, config.gateway().get(Setting.MAX_LOG_SIZE), console);
    try {
      return new Gateway(config, source, premises, environment, log);
    } catch (IOException e) {
      log.close();
      premises.close();
      throw Premises.unusable(home, e);
    }
  }

  /** The MCP endpoint. */
  public String url() {
    return premises.url() + "/mcp";
  }

  /** Completes when the owner asks it to stop. Whoever started it must then close it. */
  public CompletableFuture<Void> stopRequested() {
    return stopRequested;
  }

  /** Lets running calls finish, briefly, and then stops every server. */
  @Override
  public void close() {
    log.say("Stopping.");
    watch.close();
    loop.execute(() -> closing = true);
    http.stopListening();
    CompletableFuture<Void> drained = new CompletableFuture<>();
    loop.execute(() -> front.drain(drained));
    loop.schedule(first.gateway().millis(Setting.DRAIN_TIMEOUT), () -> drained.complete(null));
    drained.join();
    CompletableFuture.runAsync(sentries::close, loop).join();
    pool.close("the gateway is shutting down");
    loop.execute(front::closeStreams);
    loop.close();
    saver.close();
    log.say("Stopped.");
    log.close();
    premises.close();
  }

  private Address publishAddress() throws IOException {
    Address address =
        new Address(ProcessHandle.current().pid(), premises.url(), Owner.newSecret(), configPath());
    StoredFile file = premises.home().address();
    Json leftBehind = file.load(Address::isSound, log::warn);
    file.write(address.toJson());
    if (!leftBehind.isMissing()) {
      // The last gateway was killed, perhaps a moment ago, and no server may run twice.
      ProcessTrees.awaitCleanUpAfter(leftBehind.get("pid").asLong(0));
    }
    return address;
  }

  private void apply(Config changed) {
    if (closing || (configProblem == null && changed.equals(config))) {
      return;
    }
    log.say("Following a change of " + changed.file() + ".");
    changed.warnings().stream()
        .filter(warning -> !config.warnings().contains(warning))
        .forEach(log::warn);
    if (!changed.gateway().equals(config.gateway())) {
      log.warn("The gateway's own settings take effect when it is started again.");
    }
    List<Object> before = grouping();
    config = changed;
    configProblem = null;
    servers.apply(withoutLoops(changed));
    front.configChanged(changed.presets(), !grouping().equals(before));
    alerts.configure(changed.alerting());
    sentries.lookAtAll();
    metrics.configChanged();
  }

  private void refuse(String problem) {
    configProblem = problem;
    log.warn("Nothing was changed, since the config cannot be read: " + problem);
  }

  /** All that decides which servers a client sees. */
  private List<Object> grouping() {
    return List.of(
        config.presets(),
        servers.all(),
        servers.all().stream().map(server -> server.settings().get(Setting.TAGS)).toList());
  }

  private List<ServerDefinition> withoutLoops(Config from) {
    Endpoint loopBack =
        new Endpoint.Invalid(
            "it leads to this gateway itself. Remove its entry from " + from.file());
    int port = URI.create(premises.url()).getPort();
    return from.servers().stream()
        .map(server -> OwnAddress.isNamedBy(server.endpoint(), port) ? server.at(loopBack) : server)
        .toList();
  }

  private String configPath() {
    return first.file().toAbsolutePath().normalize().toString();
  }

  private final class Subject implements ControlRoutes.Subject {
    @Override
    public Json describe() {
      return Json.object("version", Product.VERSION)
          .with("pid", ProcessHandle.current().pid())
          .with("url", url())
          .with("startedAt", startedAt)
          .with("config", configPath())
          .with("log", log().toString())
          .with("configProblem", configProblem);
    }

    @Override
    public Path log() {
      return premises.home().log();
    }

    @Override
    public void requestStop() {
      stopRequested.complete(null);
    }
  }
}
