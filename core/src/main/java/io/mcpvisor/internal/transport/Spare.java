package io.mcpvisor.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a second process of a server started, for whichever of its supervisors next needs one.
 *
 * <p>The spare is sent the <i>greeting</i>, which is the request with which the last process's
 * handshake succeeded, and nothing else. A launch gets the spare only if it begins with the very
 * same request. It then reads the held answer, and goes on as after any start. So a server cannot
 * tell that it was a spare, except by the time that passed. Thread-safe.
 */
public final class Spare {
  /** The live process has the machine to itself for its lists and its first calls. */
  public static final long DELAY_MILLIS = 1000;

  /** After this many failures in a row, the server is taken to be one that cannot run twice. */
  public static final int MAX_FAILURES = 3;

  private final Transport.Launcher launcher;
  private final Clock clock;

  @GuardedBy("this")
  private final Set<User> users = new LinkedHashSet<>();

  @GuardedBy("this")
  private final Set<CompletableFuture<Void>> exits = new HashSet<>();

  @GuardedBy("this")
  private @Nullable Greeting greeting;

  @GuardedBy("this")
  private @Nullable Waiting waiting;

  @GuardedBy("this")
  private boolean isStartScheduled;

  @GuardedBy("this")
  private int failures;

  @GuardedBy("this")
  private boolean closed;

  private record Greeting(ServerDefinition server, Message request) {
    boolean isSameAs(@Nullable Greeting other) {
      return other != null
          && server.equals(other.server)
          && request.json().equals(other.request.json());
    }
  }

  public Spare(Transport.Launcher launcher, Clock clock) {
    this.launcher = launcher;
    this.clock = clock;
  }

  /** Returns the launcher for one supervisor. The spare runs while any such launcher wants it. */
  public Transport.Launcher newUser(Consumer<String> warnings) {
    return new User(warnings);
  }

  /** Replaces the spare, because what it was started with has changed. */
  public synchronized void discard() {
    stop();
    failures = 0;
    startLater();
  }

  /** Stops the spare for good. Completes when its process is gone. */
  public synchronized CompletableFuture<Void> close() {
    closed = true;
    users.clear();
    stop();
    return whenGone();
  }

  private synchronized CompletableFuture<Void> whenGone() {
    return CompletableFuture.allOf(exits.toArray(CompletableFuture<?>[]::new));
  }

  private synchronized void greeted(Greeting latest) {
    if (!latest.isSameAs(greeting)) {
      stop();
    }
    greeting = latest;
    failures = 0;
    startLater();
  }

  private synchronized @Nullable Waiting take(Greeting wanted, Transport.Listener events) {
    if (!wanted.isSameAs(greeting) || (waiting != null && waiting.hasLostItsFolder())) {
      // The spare may hold a lock or a port that the new process needs.
      greeting = null;
      stop();
    }
    Waiting taken = waiting;
    if (taken != null) {
      waiting = null;
      taken.deadline.cancel();
      taken.events.reserveFor(events);
    }
    return taken;
  }

  @GuardedBy("this")
  private void startLater() {
    if (waiting == null
        && !isStartScheduled
        && greeting != null
        && !users.isEmpty()
        && failures < MAX_FAILURES) {
      isStartScheduled = true;
      // Each failure makes the wait four times as long.
      clock.schedule(DELAY_MILLIS << (2 * failures), this::start);
    }
  }

  private synchronized void start() {
    isStartScheduled = false;
    if (exits.stream().anyMatch(exit -> !exit.isDone())) {
      startLater(); // There are never two spares.
    } else if (waiting == null && greeting != null && !users.isEmpty()) {
      waiting = new Waiting(greeting);
    }
  }

  @GuardedBy("this")
  private void stop() {
    Waiting stopped = waiting;
    waiting = null;
    if (stopped != null) {
      exits.removeIf(CompletableFuture::isDone);
      exits.add(stopped.events.gone);
      stopped.deadline.cancel();
      stopped.transport.stop(true);
    }
  }

  private void failed(Waiting process, FailureCause cause) {
    User told;
    boolean givesUp;
    synchronized (this) {
      if (waiting != process) {
        return;
      }
      stop();
      boolean wasStable = process.isGreeted && clock.millis() >= process.stableAt;
      failures = wasStable ? 1 : failures + 1;
      givesUp = failures >= MAX_FAILURES;
      startLater();
      told = users.iterator().next();
    }
    told.warnings.accept(
        "its spare failed: "
            + cause.brief()
            + (givesUp
                ? ". There is no spare until the server next starts. If it cannot run twice, remove the setting spare"
                : ""));
  }

  private static @Nullable Object keyOf(@Nullable Path folder) {
    try {
      return folder == null
          ? null
          : Files.readAttributes(folder, BasicFileAttributes.class).fileKey();
    } catch (IOException gone) {
      return null;
    }
  }

  /** The spare's process, until it is taken. */
  private final class Waiting implements HeldEvents.Keeper {
    final HeldEvents events = new HeldEvents(this);
    final Transport transport;
    final Transport.Delivery greetingSent;
    final Clock.Timer deadline;
    final long stableAt;
    final @Nullable Path folder;
    final @Nullable Object folderKey;
    volatile boolean isGreeted;

    Waiting(Greeting greeting) {
      folder =
          greeting.server.endpoint() instanceof Endpoint.Command command ? command.cwd() : null;
      folderKey = keyOf(folder);
      Settings settings = greeting.server.settings();
      stableAt = clock.millis() + settings.millis(Setting.STABLE_AFTER);
      deadline =
          clock.schedule(
              settings.millis(Setting.START_TIMEOUT),
              () -> {
                if (!isGreeted) {
                  unusable(
                      FailureCause.of(
                          "it was not ready after " + settings.describe(Setting.START_TIMEOUT)));
                }
              });
      transport = launcher.launch(greeting.server, events);
      greetingSent = transport.send(greeting.request);
    }

    /**
     * A process keeps working in a folder that has been deleted, even if a new one has its name.
     */
    boolean hasLostItsFolder() {
      return !Objects.equals(folderKey, keyOf(folder));
    }

    @Override
    public boolean handles(Message message) {
      if (message.isRequest() && message.is("ping")) {
        synchronized (Spare.this) { // The constructor, which holds this lock, may still be running.
          transport.send(Message.result(message.id(), Json.EMPTY_OBJECT));
        }
        return true;
      } else if (message.isError()) {
        unusable(FailureCause.of("it refused the handshake"));
      }
      isGreeted |= message.isReply();
      return false;
    }

    @Override
    public void unusable(FailureCause cause) {
      if (Thread.holdsLock(Spare.this)) {
        // The launch has failed at once, in the constructor.
        clock.schedule(0, () -> failed(this, cause));
      } else {
        failed(this, cause);
      }
    }
  }

  private final class User implements Transport.Launcher {
    final Consumer<String> warnings;

    User(Consumer<String> warnings) {
      this.warnings = warnings;
    }

    @Override
    public Transport launch(ServerDefinition server, Transport.Listener events) {
      GreetingFinder finder =
          new GreetingFinder(events, request -> greeted(new Greeting(server, request)));
      return new DeferredTransport(
          finder::sent,
          first -> {
            Waiting taken = take(new Greeting(server, first), finder);
            if (taken == null) {
              Transport started = launcher.launch(server, finder);
              return new DeferredTransport.Opening(started, started.send(first));
            }
            taken.events.passHeld();
            endIfFrozen(taken.transport, finder, server.settings());
            return new DeferredTransport.Opening(taken.transport, taken.greetingSent);
          });
    }

    /**
     * The held answer does not show that the process is still well. Its first ping and lists do.
     */
    private void endIfFrozen(Transport taken, GreetingFinder finder, Settings settings) {
      long heard = finder.messagesHeard();
      if (heard > 0) {
        clock.schedule(
            settings.millis(Setting.PROBE_TIMEOUT),
            () -> {
              if (finder.messagesHeard() == heard && !finder.isClosed()) {
                warnings.accept(
                    "its spare has answered nothing since it took over, and is replaced");
                taken.stop(false);
              }
            });
      }
    }

    @Override
    public void setWanted(boolean wanted) {
      synchronized (Spare.this) {
        if (wanted && !closed) {
          users.add(this);
          startLater();
        } else if (users.remove(this) && users.isEmpty()) {
          greeting = null;
          stop();
        }
      }
    }

    @Override
    public void reconfigure(Settings settings) {
      synchronized (Spare.this) {
        if (greeting != null && !greeting.server.settings().equals(settings)) {
          greeting = new Greeting(greeting.server.with(settings), greeting.request);
          discard();
        }
      }
    }

    @Override
    public void discardSpare() {
      discard();
    }

    @Override
    public CompletableFuture<Void> spareGone() {
      return whenGone();
    }
  }
}
