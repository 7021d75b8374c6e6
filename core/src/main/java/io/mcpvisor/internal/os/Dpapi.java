package io.mcpvisor.internal.os;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.win32.StdCallLibrary;
import java.io.IOException;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Windows' Data Protection API, which encrypts bytes so that only this user can decrypt them. */
public final class Dpapi {
  /** Each blob is a length, padded to 8 bytes, and a pointer. */
  public interface Crypt32 extends StdCallLibrary {
    boolean CryptProtectData(
        Pointer in,
        @Nullable Pointer description,
        @Nullable Pointer entropy,
        @Nullable Pointer reserved,
        @Nullable Pointer prompt,
        int flags,
        Pointer out);

    boolean CryptUnprotectData(
        Pointer in,
        @Nullable Pointer description,
        @Nullable Pointer entropy,
        @Nullable Pointer reserved,
        @Nullable Pointer prompt,
        int flags,
        Pointer out);
  }

  private static final Crypt32 API = Native.load("crypt32", Crypt32.class);
  private static final int UI_FORBIDDEN = 1;

  private Dpapi() {}

  public static byte[] protect(byte[] plain) throws IOException {
    return convert(
        plain, (in, out) -> API.CryptProtectData(in, null, null, null, null, UI_FORBIDDEN, out));
  }

  public static byte[] unprotect(byte[] encrypted) throws IOException {
    return convert(
        encrypted,
        (in, out) -> API.CryptUnprotectData(in, null, null, null, null, UI_FORBIDDEN, out));
  }

  private static byte[] convert(byte[] bytes, BiPredicate<Pointer, Pointer> call)
      throws IOException {
    try (Memory data = new Memory(bytes.length + 1L);
        Memory in = new Memory(16);
        Memory out = new Memory(16)) {
      data.write(0, bytes, 0, bytes.length);
      in.setLong(0, bytes.length);
      in.setPointer(8, data);
      if (!call.test(in, out)) {
        throw new IOException(
            "DPAPI has failed with the error " + Integer.toHexString(Native.getLastError()));
      }
      byte[] result = out.getPointer(8).getByteArray(0, out.getInt(0));
      Kernel32.API.LocalFree(out.getPointer(8));
      return result;
    }
  }
}
