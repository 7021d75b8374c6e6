package io.mcpvisor.internal.pin;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One difference between what a server offers and its pins.
 *
 * @param tool null for the server's instructions
 * @param kind {@code new}, {@code changed} or {@code removed}
 */
record PinChange(@Nullable String tool, String kind, List<String> diff) {
  private static final int BRIEF_CHANGES = 20;
  private static final int BRIEF_LINES = 20;
  private static final int BRIEF_LINE_LENGTH = 1000;

  /** Returns the first changes and their first lines, for a log whose size is limited. */
  static Json briefly(List<PinChange> changes) {
    return Json.of(
        changes.stream()
            .limit(BRIEF_CHANGES)
            .map(
                change ->
                    new PinChange(
                            change.tool,
                            change.kind,
                            change.diff.stream()
                                .limit(BRIEF_LINES)
                                .map(line -> Text.shorten(line, BRIEF_LINE_LENGTH))
                                .toList())
                        .toJson())
            .toList());
  }

  Json toJson() {
    return Json.object("tool", Json.of(tool)).with("kind", kind).with("diff", diff);
  }
}
