package io.mcpvisor.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.client.InitializedConnection;
import io.mcpvisor.internal.client.JsonRpcConnection;
import io.mcpvisor.internal.client.ServerContext;
import io.mcpvisor.internal.concurrent.ResettableTimer;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.HeaderParams;
import io.mcpvisor.internal.protocol.JsonSchema;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.OtherMembers;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one of a server's lists up to date. A <i>reading</i> is one pass through the list's pages.
 * If the server announces changes in quick succession, the gap between readings grows.
 */
final class ListFetcher {
  /** Receives the result of each reading. */
  interface Listener {
    void read(ListKind kind, Map<String, Json> entries, ListDetails details);

    /** Reports that the server does not have the list's method. */
    void refused(ListKind kind);

    /** Reports that the reading failed after these entries. The reading will be tried again. */
    void failed(ListKind kind, Map<String, Json> part, FailureCause cause);
  }

  private static final long SHORTEST_GAP_MILLIS = 250;
  private static final long LONGEST_GAP_MILLIS = 8000;
  private static final int READINGS_PER_SLOWDOWN = 4;
  private static final long LONGEST_RETRY_MILLIS = 300_000;
  private static final long SHORTEST_TTL_MILLIS = 1000;
  private static final int MAX_WARNINGS = 10;

  /** A server that never stops changing its list lets this many callers wait, and no more. */
  private static final int MAX_UNSETTLED = 256;

  private final ServerContext context;
  private final InitializedConnection initialized;
  private final ListKind kind;
  private final Listener listener;
  private final ResettableTimer nextReading;
  private final ResettableTimer timeout;
  private final Set<String> warned = new HashSet<>();

  private final List<CompletableFuture<Void>> unsettled = new ArrayList<>(0);

  private @Nullable Reading reading;
  private boolean changedDuringReading;
  private long lastStartedAt = Long.MIN_VALUE / 2;
  private int delayedReadings;
  private int failures;
  private long freshUntil;
  private boolean stopped;

  ListFetcher(
      ServerContext context, InitializedConnection initialized, ListKind kind, Listener listener) {
    this.context = context;
    this.initialized = initialized;
    this.kind = kind;
    this.listener = listener;
    this.nextReading = context.newTimer(this::read);
    this.timeout = context.newTimer(this::timedOut);
  }

  /** Reads the list again, as soon as the gap between readings allows. */
  void invalidate() {
    long earliest =
        lastStartedAt
            + Math.min(
                SHORTEST_GAP_MILLIS << Math.min(delayedReadings / READINGS_PER_SLOWDOWN, 8),
                LONGEST_GAP_MILLIS);
    long now = context.clock().millis();
    if (reading != null) {
      changedDuringReading = true;
    } else if (now >= earliest) {
      delayedReadings = 0;
      read();
    } else if (!stopped) {
      delayedReadings += nextReading.isSet() ? 0 : 1;
      nextReading.scheduleBy(earliest);
    }
  }

  /**
   * Reads the list again if it has expired and the server does not announce changes. Completes
   * {@code done} when that reading ends, or at once if none is started.
   */
  void freshen(CompletableFuture<Void> done) {
    boolean announcesChanges =
        initialized.handshakeResult().offers(kind.capability(), "listChanged");
    if (!announcesChanges
        && reading == null
        && failures == 0
        && context.clock().millis() >= freshUntil) {
      invalidate();
      if (reading != null) {
        reading.ended.thenRun(() -> done.complete(null));
        return;
      }
    }
    done.complete(null);
  }

  /**
   * Completes {@code done} when no announced change is left to read. It does not wait out a long
   * gap.
   */
  void settle(CompletableFuture<Void> done) {
    if (stopped || failures > 0 || (reading == null && !nextReading.isSet())) {
      freshen(done);
    } else {
      unsettled.add(done);
      if (reading == null) {
        nextReading.scheduleBy(lastStartedAt + SHORTEST_GAP_MILLIS);
      }
    }
  }

  void stop() {
    stopped = true;
    nextReading.clear();
    end();
  }

  private void read() {
    if (!stopped) {
      nextReading.clear();
      changedDuringReading = false;
      lastStartedAt = context.clock().millis();
      timeout.scheduleIn(context.settings().get(Setting.CALL_TIMEOUT));
      reading = new Reading();
      reading.requestPage(Json.MISSING);
    }
  }

  private void timedOut() {
    requireNonNull(requireNonNull(reading).request).cancel("timed out");
    fail("no answer in " + context.settings().describe(Setting.CALL_TIMEOUT));
  }

  private void fail(String why) {
    warnOnce("could not read its " + kind.field() + ": " + why);
    listener.failed(
        kind,
        requireNonNull(reading).entries,
        initialized.connection().explain("it could not list its " + kind.field() + ": " + why));
    end();
    if (!stopped) {
      nextReading.scheduleIn(
          Duration.ofMillis(Math.min(1000L << Math.min(failures++, 16), LONGEST_RETRY_MILLIS)));
    }
  }

  private void end() {
    timeout.clear();
    Reading ending = reading;
    reading = null;
    if (ending != null) {
      requireNonNull(ending.request).forget();
      ending.ended.complete(null);
    }
    if (stopped || !changedDuringReading || unsettled.size() > MAX_UNSETTLED) {
      List<CompletableFuture<Void>> waiters = List.copyOf(unsettled);
      unsettled.clear();
      waiters.forEach(waiter -> waiter.complete(null));
    }
  }

  private void warnOnce(String warning) {
    if (warned.size() < MAX_WARNINGS && warned.add(warning)) {
      context.warn(initialized.connection().explain(warning).summary());
    }
  }

  /** One pass through the pages. */
  private final class Reading {
    final Map<String, Json> entries = new LinkedHashMap<>();
    final Map<String, Json> otherMembers = new LinkedHashMap<>();
    final Set<String> cursors = new HashSet<>();
    final CompletableFuture<Void> ended = new CompletableFuture<>();
    JsonRpcConnection.@Nullable SentRequest request;
    long bytes;

    void requestPage(Json cursor) {
      request =
          initialized.request(
              kind.method(),
              Json.object("cursor", cursor),
              this::onPage,
              failure -> fail(failure.cause().summary()));
    }

    void onPage(Message reply) {
      if (reply.errorCode() == ErrorCode.METHOD_NOT_FOUND) {
        listener.refused(kind);
        stop();
        return;
      } else if (reply.isError()) {
        fail(reply.errorText());
        return;
      }
      bytes += reply.json().size();
      otherMembers.putAll(
          OtherMembers.of(reply.result(), List.of(kind.field(), "nextCursor")).fields());
      Setting<?> exceeded = add(reply.result().get(kind.field()).items());
      Json cursor = reply.result().get("nextCursor");
      if (exceeded == null && cursor.isString() && cursors.add(cursor.text())) {
        exceeded =
            cursors.size() >= context.settings().get(Setting.MAX_PAGES)
                ? Setting.MAX_PAGES
                : bytes > context.settings().get(Setting.MAX_MESSAGE_SIZE)
                    ? Setting.MAX_MESSAGE_SIZE
                    : null;
        if (exceeded == null) {
          requestPage(cursor);
          return;
        }
      }
      if (exceeded != null) {
        warnOnce(
            "its "
                + kind.field()
                + " are cut off at the limit of "
                + context.settings().describe(exceeded));
      }
      finish(reply.result().get("ttlMs").asLong(0));
    }

    /** Adds a page's valid entries. Returns the limit that was exceeded, or null. */
    private @Nullable Setting<?> add(List<Json> page) {
      for (Json listed : page) {
        Json entry = ListEntryValidator.repair(kind, listed);
        String key = entry.get(kind.key()).text();
        String problem = problemOf(entry);
        if (problem != null) {
          warnOnce("skipped " + describe(key) + ": " + problem);
        } else if (entries.size() >= context.settings().get(Setting.MAX_TOOLS)) {
          return Setting.MAX_TOOLS;
        } else {
          if (entry.has("outputSchema")
              && initialized.outputsOnlyObjects()
              && !JsonSchema.isOfObjects(entry.get("outputSchema"))) {
            warnOnce(
                "listed "
                    + describe(key)
                    + " without its outputSchema before 2026-07-28, because that must have the type object");
          }
          entries.putIfAbsent(
              key,
              StrictClients.fit(
                  kind,
                  entry,
                  part ->
                      warnOnce(
                          "listed "
                              + describe(key)
                              + " without "
                              + part
                              + ". Some clients would refuse the whole list")));
        }
      }
      return null;
    }

    private String describe(String key) {
      return (key.isEmpty()
              ? "an entry"
              : Text.quoted(initialized.connection().explain(key).summary()))
          + " of its "
          + kind.field();
    }

    private @Nullable String problemOf(Json entry) {
      String problem = ListEntryValidator.problem(kind, entry);
      if (problem != null || kind != ListKind.TOOLS) {
        return problem;
      }
      return context.server().isRemote() && initialized.mirrorsArgumentsInHeaders()
          ? new HeaderParams(entry).problem()
          : null;
    }

    private void finish(long ttlMillis) {
      failures = 0;
      freshUntil =
          context.clock().millis()
              + Math.max(Math.min(ttlMillis, Integer.MAX_VALUE), SHORTEST_TTL_MILLIS);
      // A copy does not keep the bytes of the whole reply.
      listener.read(
          kind, entries, new ListDetails(Math.max(0, ttlMillis), Json.of(otherMembers).copy()));
      end();
      if (changedDuringReading) {
        invalidate();
      }
    }
  }
}
