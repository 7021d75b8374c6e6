package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Alarm;
import io.mcpvisor.internal.wire.Content;
import io.mcpvisor.internal.wire.Message;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Has a process replaced that is alive but broken or bloated. It waits for a moment when no call
 * runs, so that no call's outcome is ever unknown on our account.
 */
final class Renewal {
  /** New calls are held for this long, so that a busy server falls quiet. */
  private static final long HOLD_MILLIS = 10_000;

  /** If a long call outlasts the hold, the others are served for this long before the next. */
  private static final long RESPITE_MILLIS = 30_000;

  /** Of a long error, the two ends are searched. */
  private static final int SEARCHED_CHARS = 4000;

  private final Context context;
  private final Calls calls;
  private final Consumer<String> renew;
  private final Alarm turn;

  /** Why the process must go; null if it may stay. */
  private @Nullable String due;

  private boolean holding;

  Renewal(Context context, Calls calls, Consumer<String> renew) {
    this.context = context;
    this.calls = calls;
    this.renew = renew;
    this.turn = context.alarm(() -> hold(!holding));
  }

  /** Why a call's outcome shows that the server is broken; null if it does not. */
  @Nullable String complaint(Call call, Outcome outcome) {
    if (!context.settings().has(Setting.RESTART_ON)
        || !call.request.is("tools/call")
        || !(outcome instanceof Outcome.Answered answered)) {
      return null;
    }
    String text = errorText(answered.reply());
    for (String pattern : context.settings().get(Setting.RESTART_ON)) {
      if (!text.isEmpty() && isFound(pattern, text)) {
        return "its tool "
            + Text.quoted(call.request.params().get("name").text())
            + " failed with an error that matches "
            + Text.quoted(pattern)
            + " (the setting restartOn)";
      }
    }
    return null;
  }

  /** Why a process tree of this size must go; null if it may stay. */
  @Nullable String complaint(long bytes) {
    Settings settings = context.settings();
    return settings.has(Setting.MAX_MEMORY) && bytes > settings.get(Setting.MAX_MEMORY)
        ? "it took "
            + (bytes >> 20)
            + " MiB of memory, past "
            + settings.describe(Setting.MAX_MEMORY)
        : null;
  }

  void request(String why) {
    if (due == null) {
      due = why;
      hold(true);
      proceedIfQuiet();
    }
  }

  void proceedIfQuiet() {
    if (due != null) {
      // Later, since the table of calls may be in the middle of a change.
      context
          .serial()
          .execute(
              () -> {
                if (due != null && calls.noneRuns()) {
                  renew.accept(due);
                }
              });
    }
  }

  /** The process has left {@code ready}. If it comes back, its fault will show again. */
  void cancel() {
    due = null;
    turn.clear();
    calls.setPaused(false);
  }

  private void hold(boolean hold) {
    holding = hold;
    calls.setPaused(hold);
    long longest = Math.min(HOLD_MILLIS, context.settings().millis(Setting.WAIT_TIMEOUT) / 2);
    turn.ringIn(Duration.ofMillis(hold ? longest : RESPITE_MILLIS));
  }

  private static String errorText(Message reply) {
    String text =
        reply.result().get("isError").isTrue()
            ? Content.toText(reply.result())
            : reply.error().get("message").text();
    int half = SEARCHED_CHARS / 2;
    return text.length() <= SEARCHED_CHARS
        ? text
        : text.substring(0, half) + '\n' + text.substring(text.length() - half);
  }

  private static boolean isFound(String pattern, String text) {
    try {
      return Pattern.compile(pattern).matcher(text).find();
    } catch (StackOverflowError e) {
      return false; // Java's matcher recurses on a repeated group.
    }
  }
}
