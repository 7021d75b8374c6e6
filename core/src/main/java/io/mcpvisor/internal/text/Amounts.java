package io.mcpvisor.internal.text;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations and sizes as people write them, such as "30s" and "64MiB". */
public final class Amounts {
  public static final Map<String, Long> MILLIS =
      Map.of(
          "ms",
          1L,
          "s",
          1000L,
          "sec",
          1000L,
          "m",
          60_000L,
          "min",
          60_000L,
          "h",
          3_600_000L,
          "d",
          86_400_000L);
  public static final Map<String, Long> BYTES =
      Map.of(
          "",
          1L,
          "b",
          1L,
          "kb",
          1000L,
          "kib",
          1L << 10,
          "mb",
          1_000_000L,
          "mib",
          1L << 20,
          "gb",
          1_000_000_000L,
          "gib",
          1L << 30);

  private static final Pattern AMOUNT = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,9})?)\\s*([a-z]*)");

  private Amounts() {}

  /** Returns -1 unless the text, which must be in lower case, is a number with one of the units. */
  public static long parse(String text, Map<String, Long> units, String bareUnit) {
    Matcher amount = AMOUNT.matcher(text);
    Long unit =
        amount.matches() ? units.get(amount.group(2).isEmpty() ? bareUnit : amount.group(2)) : null;
    return unit == null ? -1 : Math.round(Double.parseDouble(amount.group(1)) * unit);
  }
}
