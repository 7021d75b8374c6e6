package io.mcpvisor.internal.client;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.OtherMembers;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.RequestFailure;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which revision a server speaks, and what it offers. Here a <i>new</i> server is one on
 * 2026-07-28, an <i>old</i> server is any other, and the <i>probe</i> is {@code server/discover}.
 *
 * <p>If the revision is unknown, the probe is sent first. An old server refuses it, ignores it or
 * exits, so {@code initialize} follows after an error or a short timeout. A new server may only be
 * slow to start. If it refuses {@code initialize}, its late answer to the probe is used.
 *
 * <p>{@link RevisionMemory} says which of the two comes first. If a setting pins the revision, the
 * other is never sent.
 */
public final class Handshake {
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);

  /**
   * Longer, because every HTTP request gets an answer. Silence means that one side is still
   * starting.
   */
  private static final Duration REMOTE_PROBE_TIMEOUT = Duration.ofSeconds(15);

  /** Stderr is read apart from stdout, and may be this far behind. */
  private static final long STDERR_DELAY_MILLIS = 500;

  /** The members of a handshake's result that mcpvisor reads. */
  private static final List<String> KNOWN_MEMBERS =
      List.of("protocolVersion", "supportedVersions", "capabilities", "serverInfo", "instructions");

  private final ServerContext context;
  private final @Nullable Revision pinned;
  private final Duration timeout;
  private final ClientCapabilities clientCapabilities;
  private final JsonRpcConnection connection;
  private final RevisionMemory memory;
  private final Consumer<HandshakeResult> onResult;
  private final Consumer<String> onRefusal;
  private final ResettableTimer probeTimer;

  private JsonRpcConnection.@Nullable SentRequest probe;
  private boolean probeRepeated;
  private boolean probeSettled;

  /** The result of the probe; null unless the server is new. */
  private @Nullable Json discovered;

  private boolean beganWithInitialize;

  /** The first request, if it is of an era that the server is not known to speak. */
  private JsonRpcConnection.@Nullable SentRequest guess;

  private boolean initializeSent;
  private @Nullable String refusal;
  private boolean stopped;

  public Handshake(
      ServerContext context,
      JsonRpcConnection connection,
      RevisionMemory memory,
      Consumer<HandshakeResult> onResult,
      Consumer<String> onRefusal) {
    this.timeout = context.server().isRemote() ? REMOTE_PROBE_TIMEOUT : PROBE_TIMEOUT;
    this.context = context;
    this.pinned = memory.pinned();
    this.clientCapabilities = context.clientCapabilities();
    this.connection = connection;
    this.memory = memory;
    this.onResult = onResult;
    this.onRefusal = onRefusal;
    this.probeTimer = context.newTimer(this::probeTimedOut);
  }

  /** Sends the first request that the server's last known revision needs, or else the probe. */
  public void begin() {
    Revision expected = memory.expected();
    beganWithInitialize = expected != null && !expected.isStateless();
    boolean isGuess = expected == null || memory.guessesInitialize();
    JsonRpcConnection.SentRequest first = beganWithInitialize ? initialize() : probe();
    if (isGuess) {
      guess = first;
      probeTimer.scheduleIn(timeout);
    }
  }

  public void stop() {
    stopped = true;
    probeTimer.clear();
  }

  /**
   * Returns whether the first request may have caused a failure, since the server did not expect
   * it.
   */
  public boolean mayHaveFailedOnGuess() {
    return guess != null && (beganWithInitialize || discovered == null) && !guess.neverArrived();
  }

  private JsonRpcConnection.SentRequest probe() {
    Message request =
        RequestMeta.add(
            Message.of("server/discover", Json.MISSING)
                .withMeta(RequestMeta.CLIENT_INFO, clientCapabilities.info()),
            Revision.LATEST,
            clientCapabilities.capabilities(),
            null);
    probe = connection.request(request, this::probeAnswered, this::probeLost);
    return probe;
  }

  private void probeLost(RequestFailure failure) {
    probeAnswered(Message.error(Json.NULL, ErrorCode.INTERNAL_ERROR, failure.cause().summary()));
  }

  private void probeAnswered(Message reply) {
    if (stopped) {
      return;
    }
    probeTimer.clear();
    Json supported = reply.error().get("data").get("supported");
    if (!probeRepeated && includesLatest(supported)) {
      // The server refuses a revision that it also lists, as a cluster may during an upgrade.
      probeRepeated = true;
      probe();
      return;
    }
    probeSettled = true;
    Json result = reply.result();
    if (includesLatest(result.get("supportedVersions"))) {
      discovered = result;
    }
    if (initializeSent) {
      // A server answers in order, so one that has left an earlier initialize open ignores it.
      if (refusal != null || (beganWithInitialize && discovered != null)) {
        conclude();
      }
    } else if (discovered != null) {
      conclude();
    } else if (pinned != null) {
      refused(
          "it refused server/discover: "
              + (reply.isError() ? reply.errorText() : "it lists other revisions"));
    } else {
      initialize();
    }
  }

  private void probeTimedOut() {
    if (!initializeSent) {
      initialize();
    } else if (probe == null) {
      probe();
    } else {
      conclude();
    }
  }

  private JsonRpcConnection.SentRequest initialize() {
    initializeSent = true;
    return connection.request(
        Message.of("initialize", clientCapabilities.initializeParams(pinned)),
        this::initializeAnswered,
        failure -> refused(failure.cause().summary()));
  }

  private void initializeAnswered(Message reply) {
    String date = reply.result().get("protocolVersion").text();
    // 2024-10-07 was a draft of the first revision, and early SDKs still answer with it.
    Revision revision = date.equals("2024-10-07") ? Revision.V2024_11_05 : Revision.of(date);
    if (reply.isError()) {
      refused("it refused the handshake: " + reply.errorText());
    } else if (revision == null || revision.isStateless()) {
      refused(
          "it answered the handshake with the protocol revision "
              + Text.quoted(date)
              + ", and mcpvisor speaks "
              + String.join(", ", Revision.dates()));
    } else if (!stopped) {
      stop();
      connection.send(Message.of("notifications/initialized", Json.MISSING));
      if (probe != null) {
        // The Python SDK prints 200 lines on the probe, which would read like the cause of a later
        // crash.
        context
            .clock()
            .schedule(STDERR_DELAY_MILLIS, () -> connection.forgetOutputAbout("server/discover"));
      }
      if (pinned != null && revision != pinned) {
        context.warnOnce(
            "it speaks "
                + date
                + ", although the setting protocolVersion asks for "
                + pinned.date());
      }
      succeed(revision, reply.result(), reply.result().get("serverInfo"));
    }
  }

  private void refused(String why) {
    if (stopped) {
      return;
    }
    refusal =
        pinned == null ? why : why + ". The setting protocolVersion pins it to " + pinned.date();
    if (probeSettled || pinned != null) {
      conclude();
      return;
    }
    if (probe == null) {
      probe(); // The server may have been upgraded since its last handshake.
    }
    probeTimer.scheduleIn(timeout);
  }

  private void conclude() {
    stop();
    if (discovered != null) {
      succeed(Revision.LATEST, discovered, discovered.get("_meta").get(RequestMeta.SERVER_INFO));
    } else {
      memory.forget();
      onRefusal.accept(requireNonNull(refusal));
    }
  }

  private void succeed(Revision revision, Json result, Json serverInfo) {
    Json capabilities = result.get("capabilities");
    onResult.accept(
        new HandshakeResult(
            revision,
            capabilities.isObject() ? capabilities : Json.EMPTY_OBJECT,
            serverInfo,
            result.get("instructions").text(),
            OtherMembers.of(result, KNOWN_MEMBERS),
            memory.spoke(
                revision, revision.isStateless() == beganWithInitialize, discovered != null),
            clientCapabilities.exclusiveKey()));
  }

  private static boolean includesLatest(Json revisions) {
    return revisions.items().stream().anyMatch(date -> date.text().equals(Revision.LATEST.date()));
  }
}
