package io.mcpvisor.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.policy.CallRecord;
import io.mcpvisor.internal.policy.CallRecorder;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.AsyncLineQueue;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Writes one line for each tool call that has ended, and knows those that are open. Thread-safe.
 */
public final class CallLog implements AutoCloseable {
  /** A call that has been routed. Its slot may be used again once its line has been written. */
  private static final class Opened {
    final String head;

    /**
     * The server's secrets when the call began. Its entry may change, or be removed, before the
     * call ends.
     */
    final Supplier<SecretMasker> secrets;

    int slot = OpenCallFile.NO_SLOT;
    int headLength;
    boolean held;

    /** The line's number in the queue. */
    long number;

    Opened(String head, Supplier<SecretMasker> secrets) {
      this.head = head;
      this.secrets = secrets;
    }
  }

  private final Settings settings;
  private final AsyncLineQueue queue;
  private final CallLines lines;

  @GuardedBy("this")
  private final OpenCallFile file;

  @GuardedBy("this")
  private final Map<CallRecord, Opened> open = new LinkedHashMap<>();

  @GuardedBy("this")
  private final Deque<Opened> ended = new ArrayDeque<>();

  @GuardedBy("this")
  private long queued;

  /** Adds the calls that a killed gateway has left behind to the record. Blocks. */
  public CallLog(Home home, Settings settings, Log log, Clock clock) {
    this.settings = settings;
    this.queue = log.audit();
    this.lines = new CallLines(settings, clock);
    OpenCallFile mapped;
    try {
      for (String line : OpenCallFile.leftBehind(home)) {
        queue.add(line);
        queued++;
      }
      mapped = OpenCallFile.open(home.openCalls());
    } catch (IOException e) {
      log.warn(
          "Cannot use "
              + home.openCalls()
              + ": "
              + Text.reason(e)
              + ". If the gateway is killed, its running calls will be missing from the record.");
      mapped = OpenCallFile.none();
    }
    this.file = mapped;
  }

  /**
   * Returns a recorder. {@code secrets} gives the masker for the server that now has a name, on the
   * call's executor.
   */
  public CallRecorder recorder(Function<String, Supplier<SecretMasker>> secrets) {
    return new CallRecorder() {
      @Override
      public void opened(CallRecord call) {
        if (isWanted(call)) {
          noteOpen(call, secrets.apply(call.server()));
        }
      }

      @Override
      public void ended(CallRecord call) {
        if (isWanted(call)) {
          write(
              call,
              lines.rest(
                  call, () -> secrets.apply(call.server()).get().plus(secretsAtStart(call).get())));
        }
      }
    };
  }

  /**
   * Returns the oldest open calls in the form of the record, with the outcome {@code running} or
   * {@code held}.
   */
  public synchronized List<String> open(int limit) {
    return open.values().stream()
        .limit(limit)
        .map(
            call ->
                call.head
                    + ",\"outcome\":\""
                    + (call.held ? "held" : "running")
                    + '"'
                    + CallLines.END)
        .toList();
  }

  /** Returns a number that changes whenever the record has grown. */
  public long version() {
    return queue.finished();
  }

  /**
   * Call this after the log has been closed. What is still open or unwritten is left for the next
   * gateway.
   */
  @Override
  public synchronized void close() {
    if (open.isEmpty() && queue.finished() == queued) {
      file.clear();
    }
  }

  private boolean isWanted(CallRecord call) {
    return settings.get(Setting.AUDIT)
        || !call.principal().trusted()
        || settings.get(Setting.REQUIRE_AUTH);
  }

  private synchronized Supplier<SecretMasker> secretsAtStart(CallRecord call) {
    Opened opened = open.get(call);
    return opened == null ? () -> SecretMasker.NONE : opened.secrets;
  }

  private synchronized void noteOpen(CallRecord call, Supplier<SecretMasker> secrets) {
    Opened opened = open.get(call);
    if (opened == null) {
      opened = new Opened(lines.head(call), secrets);
      open.put(call, opened);
      takeSlot(opened);
    }
    opened.held = call.ending() == CallRecord.Ending.NOT_SENT;
    writeTail(opened, CallLines.shortTail(call));
  }

  private synchronized void write(CallRecord call, String rest) {
    Opened opened = open.remove(call);
    String tail = CallLines.shortTail(call);
    queue.add((opened == null ? lines.head(call) : opened.head) + tail + rest);
    queued++;
    if (opened != null && opened.slot != OpenCallFile.NO_SLOT) {
      writeTail(opened, tail);
      opened.number = queued;
      ended.add(opened);
    } else if (opened != null) {
      file.countWithoutSlot(-1);
    }
  }

  @GuardedBy("this")
  private void takeSlot(Opened call) {
    byte[] head = call.head.getBytes(UTF_8);
    if (!OpenCallFile.fits(head)) {
      String shorter =
          CallQuery.parse(call.head + CallLines.END).without("folder").without("format").toString();
      head = shorter.substring(0, shorter.length() - 1).getBytes(UTF_8);
    }
    if (OpenCallFile.fits(head)) {
      call.slot =
          !ended.isEmpty() && ended.element().number <= queue.finished()
              ? ended.remove().slot
              : file.newSlot();
    }
    if (call.slot == OpenCallFile.NO_SLOT) {
      file.countWithoutSlot(1);
    } else {
      call.headLength = head.length;
      file.write(call.slot, 0, head);
    }
  }

  @GuardedBy("this")
  private void writeTail(Opened call, String tail) {
    if (call.slot != OpenCallFile.NO_SLOT) {
      file.write(call.slot, call.headLength, tail.getBytes(UTF_8));
    }
  }
}
