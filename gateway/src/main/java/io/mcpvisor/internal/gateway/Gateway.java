package io.mcpvisor.internal.gateway;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.config.Config;
import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.home.Log;
import io.mcpvisor.internal.home.SavedCatalogs;
import io.mcpvisor.internal.home.Saver;
import io.mcpvisor.internal.home.StoredFile;
import io.mcpvisor.internal.http.EventLoop;
import io.mcpvisor.internal.http.HttpServer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.process.ProcessTrees;
import io.mcpvisor.internal.scope.Mount;
import io.mcpvisor.internal.session.ClosedSessions;
import io.mcpvisor.internal.session.SessionIds;
import io.mcpvisor.internal.session.Sessions;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.wire.Product;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A running gateway: the pool, with HTTP in front of it and a home behind it. */
public final class Gateway implements AutoCloseable {
  private final Config config;
  private final Premises premises;
  private final Log log;
  private final Saver saver;
  private final Pool pool;
  private final EventLoop loop;
  private final Front front;
  private final HttpServer http;

  private Gateway(Config config, Premises premises, Map<String, String> environment, Log log)
      throws IOException {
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
            + " at "
            + url()
            + "; the log is "
            + home.log());
    config.warnings().forEach(log::warn);

    // The servers start first, so that they load while Netty does.
    Servers servers = startServers(catalogs, news);
    loop = new EventLoop();
    Sessions sessions =
        new Sessions(
            ids,
            new ClosedSessions(home.closedSessions(), saver, log::warn),
            config.gateway(),
            loop);
    ControlRoutes control = new ControlRoutes(servers, address.token(), describe(address), loop);
    front =
        new Front(servers, sessions, control, config.gateway(), pool.memory().replies(), loop, log);
    news.tell(front, loop);
    http = new HttpServer(premises.socket(), loop, config.gateway(), pool.memory(), front::serve);
    catalogs.prune(config.servers());
  }

  /**
   * Returns once it serves. Its servers may still be starting.
   *
   * @param environment what the servers inherit
   */
  public static Gateway start(
      Config config,
      Home home,
      InetSocketAddress address,
      Map<String, String> environment,
      PrintStream console)
      throws StartException {
    Premises premises = Premises.take(home, address);
    Log log = new Log(home, config.gateway().get(Setting.MAX_LOG_SIZE), console);
    try {
      return new Gateway(config, premises, environment, log);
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

  /** Lets running calls finish, briefly, and then stops every server. */
  @Override
  public void close() {
    log.say("Stopping.");
    http.stopListening();
    CompletableFuture<Void> drained = new CompletableFuture<>();
    loop.execute(() -> front.drain(drained));
    loop.schedule(config.gateway().millis(Setting.DRAIN_TIMEOUT), () -> drained.complete(null));
    drained.join();
    pool.close("the gateway is shutting down");
    loop.execute(front::closeStreams);
    loop.close();
    saver.close();
    log.say("Stopped.");
    log.close();
    premises.close();
  }

  private Address publishAddress() throws IOException {
    byte[] token = new byte[32];
    new SecureRandom().nextBytes(token);
    Address address =
        new Address(ProcessHandle.current().pid(), premises.url(), HexFormat.of().formatHex(token));
    StoredFile file = premises.home().address();
    Json leftBehind = file.load(Address::isSound, log::warn);
    file.write(address.toJson());
    if (!leftBehind.isMissing()) {
      // The last gateway was killed, perhaps a moment ago, and no server may run twice.
      ProcessTrees.awaitCleanUpAfter(leftBehind.get("pid").asLong(0));
    }
    return address;
  }

  private Servers startServers(SavedCatalogs catalogs, ServerNews news) {
    Map<String, Mount> byName = new LinkedHashMap<>();
    for (ServerDefinition definition : config.servers()) {
      Mount server = new Mount(definition, pool, catalogs, news);
      byName.put(definition.name(), server);
      if (server.status().state() == ServerState.INVALID) {
        log.about(
            server.name(),
            "invalid: " + requireNonNull(server.status().lastFailure()).cause().brief());
      }
    }
    return new Servers(byName);
  }

  private Json describe(Address address) {
    return Json.object("version", Product.VERSION)
        .with("pid", address.pid())
        .with("url", url())
        .with("startedAt", Instant.now())
        .with("config", config.file().toAbsolutePath().normalize().toString())
        .with("log", premises.home().log().toString());
  }
}
