package io.mcpvisor.internal.attach;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.bridge.Bridge;
import io.mcpvisor.internal.bridge.BridgedEntry;
import io.mcpvisor.internal.bridge.BridgedServer;
import io.mcpvisor.internal.bridge.ClientInput;
import io.mcpvisor.internal.bridge.ClientOutput;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import java.io.FilterInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The host's side of one forwarder's connection. It passes the client's lines to a {@link Bridge},
 * and tells the forwarder which lines it may forget. The package's description defines these terms.
 * Thread-safe.
 */
public final class AttachSession {
  /** How long to wait for the forwarder to read our last frame and close the connection. */
  private static final long LAST_FRAME_MILLIS = 2000;

  /** Receives the session's events. It is implemented by whoever owns the server. */
  public interface Listener {
    /** The client has sent its first request, which gives its name. */
    default void introduced(String clientName) {}

    /** The client has disconnected, and its last calls are finishing. */
    default void leaving() {}

    /** Stops the server and blocks until it is gone, unless other clients still use it. */
    void release();
  }

  private final BridgedServer server;
  private final Listener listener;
  private final List<Mark> marks;
  private final ClientInput input;
  private final ClientOutput output;
  private final Bridge bridge;
  private final SupervisorListener noteUpdater = new NoteUpdater();
  private final CompletableFuture<Void> inputEnded = new CompletableFuture<>();

  /** For each {@link ClientLine#sessionPart}, the number of the line that the forwarder keeps. */
  @GuardedBy("this")
  private final Map<String, Long> keptLines = new HashMap<>();

  @GuardedBy("this")
  private long linesRead;

  /** The number of unanswered lines that the next host could not safely repeat. */
  @GuardedBy("this")
  private int openCalls;

  @GuardedBy("this")
  private boolean calledTools;

  /** False while the previous host's processes may be running, so that its note is not replaced. */
  @GuardedBy("this")
  private boolean sendsNotes;

  /** Set when the gateway stops. Requests from this line on are left to the next host. */
  @GuardedBy("this")
  private long firstLeftLine = Long.MAX_VALUE;

  /** Once this is true, no line is accepted or answered. */
  @GuardedBy("this")
  private boolean closed;

  /** Creates a session. Its server does not start until the previous host's server is gone. */
  public AttachSession(
      Pool pool,
      BridgedServer server,
      BridgedEntry entry,
      AttachRequest request,
      OutputStream out,
      Listener listener) {
    this.server = server;
    this.listener = listener;
    this.marks = request.marks();
    this.input = new ClientInput(settings(), pool.memory().requests());
    this.output = new ClientOutput(out, Frame.OUTPUT.head(0), pool.memory().replies());
    this.bridge =
        new Bridge(
            pool,
            server,
            entry,
            output,
            line -> output.offer(Frame.STDERR.head(0) + line, Json.MISSING));
    HostNote last = HostNote.of(request);
    if (last != null) {
      calledTools = last.calledTools();
      bridge.resume(calledTools);
    }
    send(Frame.LIMIT, settings().get(Setting.MAX_MESSAGE_SIZE), Json.MISSING);
    if (last != null && last.namesAnotherHost()) {
      server.supervisor().startAfter(takeOverFrom(last));
    } else {
      beginNotes();
    }
  }

  /** Serves the client. Blocks until the client has disconnected and the server is released. */
  public void serve(InputStream in) {
    DaemonThreads.startDeferrable("attach output", output::write);
    try {
      input.read(new UnclosedInput(in), new ForwardedLineHandler());
      inputEnded.complete(null);
      listener.leaving();
      if (!isDetaching()) {
        bridge.finishCalls();
      }
    } finally {
      close();
    }
    if (!isDetaching()) {
      send(Frame.EXIT, 0, Json.MISSING);
    }
    output.awaitWritten(Bridge.FINAL_READ_TIMEOUT);
    output.close();
  }

  /** Prints one of mcpvisor's own messages on the client's stderr. */
  public void say(String text) {
    bridge.say(text);
  }

  /** Leaves every further request to the client's next host. Returns the first such line. */
  synchronized long stopAdmitting() {
    firstLeftLine = Math.min(firstLeftLine, linesRead);
    return firstLeftLine;
  }

  /**
   * Hands the client over to its next host, and blocks until the server is released. The next host
   * reports calls that outlast {@code drainTimeout} as unknown.
   */
  void detach(Duration drainTimeout) {
    long unread = stopAdmitting();
    long end = System.nanoTime() + drainTimeout.toNanos();
    while (hasOpenCalls() && System.nanoTime() < end) {
      DaemonThreads.pause(10);
    }
    close();
    // The process of a restarted gateway may live on, and the next host must not wait for it.
    sendNote(HostNote.NO_HOST);
    send(Frame.BYE, unread, Json.MISSING);
    // Closing a socket that has unread input could discard our last frames.
    inputEnded.copy().completeOnTimeout(null, LAST_FRAME_MILLIS, MILLISECONDS).join();
  }

  private void close() {
    synchronized (this) {
      closed = true;
    }
    server.removeObserver(noteUpdater);
    bridge.close();
    listener.release();
  }

  private CompletableFuture<Void> takeOverFrom(HostNote last) {
    CompletableFuture<Void> gone = new CompletableFuture<>();
    DaemonThreads.startDeferrable(
        "attach take-over",
        () -> {
          last.awaitServerGone(() -> !isClosed());
          beginNotes();
          gone.complete(null);
        });
    return gone;
  }

  private synchronized void beginNotes() {
    if (!closed) {
      sendsNotes = true;
      server.addObserver(noteUpdater);
      sendNote();
    }
  }

  private void sendNote() {
    sendNote(ProcessHandle.current().pid());
  }

  private synchronized void sendNote(long host) {
    if (!sendsNotes) {
      return;
    }
    long pid = requireNonNullElse(server.supervisor().status().pid(), 0L);
    send(Frame.NOTE, 0, new HostNote(host, pid, Instant.now(), calledTools).toJson());
  }

  /** Records a new line, and returns whether to pass it to the bridge. */
  private synchronized boolean admit(ClientLine line) {
    linesRead++;
    if (closed || (line.number() >= firstLeftLine && line.hasRequest())) {
      return false;
    } else if (line.wasInterrupted()) {
      send(Frame.FORGET, line.number(), line.unknownOutcome(server.supervisor().name()));
      return false;
    }
    openCalls += line.isRepeatable() ? 0 : 1;
    if (line.callsTool() && !calledTools) {
      calledTools = true;
      sendNote();
    }
    if (line.is("subscriptions/listen")) {
      // This request stays open, and must not cause a gateway to start.
      send(Frame.KEEP, line.number(), Json.MISSING);
    }
    return true;
  }

  private synchronized void answer(ClientLine line, Json answer) {
    openCalls -= line.isRepeatable() ? 0 : 1;
    if (closed) {
      return;
    }
    Optional<String> part = line.sessionPart();
    if (part.isPresent() && line.mark() == Mark.KEPT) {
      keep(part.get(), line); // An earlier host has already answered the client.
    } else if (part.isPresent() && !answer.has("error")) {
      boolean isUndoing = line.is("resources/unsubscribe");
      send(isUndoing ? Frame.FORGET : Frame.KEEP, line.number(), answer);
      keep(part.get(), isUndoing ? null : line);
    } else {
      send(Frame.FORGET, line.number(), answer);
    }
  }

  private synchronized void keep(String part, @Nullable ClientLine line) {
    Long replaced = line == null ? keptLines.remove(part) : keptLines.put(part, line.number());
    if (replaced != null) {
      send(Frame.FORGET, replaced, Json.MISSING);
    }
  }

  private void send(Frame frame, long number, Json text) {
    output.send(frame.head(number), text);
  }

  private Settings settings() {
    return server.supervisor().definition().settings();
  }

  private synchronized boolean hasOpenCalls() {
    return openCalls > 0;
  }

  private synchronized boolean isDetaching() {
    return firstLeftLine != Long.MAX_VALUE;
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  private final class ForwardedLineHandler implements ClientInput.Listener {
    private long number;
    private boolean introduced;

    @Override
    public void take(Json json) {
      ClientLine line = ClientLine.of(number++, marks, json);
      if (admit(line)) {
        if (!introduced && line.hasRequest() && !line.is("ping")) {
          introduced = true;
          listener.introduced(line.clientName());
          if (server.isShared() && line.offersRoots()) {
            say(
                "With --share the server is not told this client's roots. Remove that flag if it needs them.");
          }
        }
        bridge.receive(json, answer -> answer(line, answer));
      }
      output.awaitRoom();
    }

    @Override
    public void refuse(Json error) {
      send(Frame.FORGET, number++, error);
      synchronized (AttachSession.this) {
        linesRead++;
      }
      output.awaitRoom();
    }
  }

  /** Sends a new note whenever the server becomes ready, so that the note has its current PID. */
  private final class NoteUpdater implements SupervisorListener {
    @Override
    public void changed(StateTransition change) {
      if (change.to() == ServerState.READY) {
        sendNote();
      }
    }

    @Override
    public void catalogChanged(Supervisor supervisor, Set<ListKind> lists) {}

    @Override
    public void printed(String name, String line) {}

    @Override
    public void warned(String name, String warning) {}
  }

  /**
   * Ignores {@code close}, because closing a socket's input also closes its output, which still has
   * replies to send.
   */
  private static final class UnclosedInput extends FilterInputStream {
    UnclosedInput(InputStream in) {
      super(in);
    }

    @Override
    public void close() {}
  }
}
