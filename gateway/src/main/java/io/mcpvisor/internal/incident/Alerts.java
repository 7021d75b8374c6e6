package io.mcpvisor.internal.incident;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.config.read.AlertConfig;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.http.PlainHttpClient;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Sends each alert to the configured channels. Each channel has its own thread, so a slow channel
 * delays neither the others nor the caller.
 */
public final class Alerts {
  private static final int MAX_WAITING = 256;

  @FunctionalInterface
  private interface Delivery {
    void run() throws IOException;
  }

  private final Log log;
  private final Webhook webhook;
  private final AlertPrograms programs;
  private final Map<String, Executor> executors = new HashMap<>();
  private AlertConfig config = AlertConfig.DEFAULT;
  private boolean hasUsedDesktop;

  /** Creates the sender. Alert commands inherit {@code environment}. */
  public Alerts(PlainHttpClient web, Map<String, String> environment, Log log) {
    this.log = log;
    this.webhook = new Webhook(web);
    this.programs = new AlertPrograms(environment);
  }

  public void configure(AlertConfig changed) {
    config = changed;
  }

  /**
   * Tells the user of a held call. The arguments are left out, since an alert may go to a chat or a
   * log.
   */
  public void callHeld(String id, ToolUse call, ServerState state, Instant now) {
    String who = call.token().isEmpty() ? call.client() : call.token();
    send(
        new Alert(
            Alert.Kind.APPROVAL,
            call.server(),
            state,
            now,
            now,
            FailureCause.of(
                (who.isEmpty() ? "A client" : Text.quoted(who))
                    + " calls "
                    + Text.quoted(call.tool())
                    + ". To see the call "
                    + id
                    + ", run: mcpvisor approvals")));
  }

  public void toolsWithheld(String server, ServerState state, Instant now) {
    send(
        new Alert(
            Alert.Kind.PINS,
            server,
            state,
            now,
            now,
            FailureCause.of(
                "What is new is withheld. To see it, run: " + Text.command("pins", server))));
  }

  Duration timeout() {
    return config.after();
  }

  void send(Alert alert) {
    log.about(alert.server(), "alert: " + alert.text());
    log.event(alert.toJson());
    AlertConfig to = config;
    Endpoint.Remote hook = to.webhook();
    if (hook != null) {
      deliver("the webhook", true, () -> webhook.post(hook, alert));
    }
    if (!to.command().isEmpty()) {
      deliver("the command", true, () -> programs.run(to.command(), alert));
    }
    if (requireNonNullElse(to.desktop(), true)) {
      if (!hasUsedDesktop) {
        hasUsedDesktop = true;
        // osascript reports success even if macOS hides the notification.
        AlertPrograms.desktopAdvice(Platform.CURRENT).ifPresent(log::say);
      }
      deliver("the desktop", to.desktop() != null, () -> programs.notifyDesktop(alert));
    }
  }

  private void deliver(String channel, boolean wasAskedFor, Delivery delivery) {
    executors
        .computeIfAbsent(channel, this::newExecutor)
        .execute(
            () -> {
              try {
                delivery.run();
              } catch (IOException e) {
                if (wasAskedFor) {
                  log.warn("An alert did not reach " + channel + ": " + Text.reason(e));
                }
              } catch (OutOfMemoryError noThread) {
                log.warn("An alert did not reach " + channel + ": " + DaemonThreads.SHORTAGE);
              }
            });
  }

  /**
   * Creates a channel's executor. It has one thread, so that a recovery never overtakes its fault.
   */
  private Executor newExecutor(String channel) {
    return new ThreadPoolExecutor(
        0,
        1,
        5,
        SECONDS,
        new ArrayBlockingQueue<>(MAX_WAITING),
        task -> DaemonThreads.createDeferrable("alerts", task),
        (task, full) ->
            log.warn("An alert was dropped, since " + MAX_WAITING + " wait for " + channel + "."));
  }
}
