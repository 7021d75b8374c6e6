package io.mcpvisor.internal.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.io.ByteArrayInputStream;
import java.io.InputStream;

/** Bytes as a string with one character for each, which is easy to cut, join and compare. */
public final class Octets {
  private Octets() {}

  public static String of(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  public static String encode(String text) {
    return of(text.getBytes(UTF_8));
  }

  public static String decode(String octets) {
    return new String(bytes(octets), UTF_8);
  }

  public static byte[] bytes(String octets) {
    return octets.getBytes(ISO_8859_1);
  }

  public static String any(FuzzedDataProvider data, int maxLength) {
    return of(data.consumeBytes(data.consumeInt(0, maxLength)));
  }

  /** What is left of a text however its other letters were decoded, or cut in two. */
  public static String ascii(String text) {
    StringBuilder kept = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < 0x80) {
        kept.append(text.charAt(i));
      }
    }
    return kept.toString();
  }

  /** The sizes of reads, for {@link #stream}. */
  public static int[] cuts(FuzzedDataProvider data) {
    int[] sizes = new int[data.consumeInt(1, 4)];
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = data.consumeBoolean() ? data.consumeInt(1, 20) : 70_000 / data.consumeInt(1, 200);
    }
    return sizes;
  }

  /** A stream whose reads return at most these sizes, in turn. */
  public static InputStream stream(String octets, int... cuts) {
    return new ByteArrayInputStream(bytes(octets)) {
      private int reads;

      @Override
      public synchronized int read(byte[] into, int offset, int length) {
        return super.read(into, offset, Math.min(length, cuts[reads++ % cuts.length]));
      }
    };
  }
}
