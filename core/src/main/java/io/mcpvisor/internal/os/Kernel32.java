package io.mcpvisor.internal.os;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.WString;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.win32.StdCallLibrary;
import org.jspecify.annotations.Nullable;

/**
 * The functions of 64-bit Windows that Java lacks, under their Windows names. A handle is a {@code
 * long}. JNA is loaded on first use, so other systems never load it.
 */
public interface Kernel32 extends StdCallLibrary {
  Kernel32 API = Native.load("kernel32", Kernel32.class);

  boolean CreatePipe(
      LongByReference read, LongByReference write, @Nullable Pointer security, int size);

  long CreateFileW(
      WString name,
      int access,
      int sharing,
      @Nullable Pointer security,
      int disposition,
      int flags,
      long template);

  boolean SetHandleInformation(long handle, int mask, int flags);

  boolean ReadFile(
      long handle, byte[] bytes, int length, IntByReference done, @Nullable Pointer overlapped);

  boolean WriteFile(
      long handle, byte[] bytes, int length, IntByReference done, @Nullable Pointer overlapped);

  boolean CloseHandle(long handle);

  boolean InitializeProcThreadAttributeList(
      @Nullable Pointer list, int count, int flags, LongByReference size);

  boolean UpdateProcThreadAttribute(
      Pointer list,
      int flags,
      long attribute,
      Pointer value,
      long size,
      @Nullable Pointer previous,
      @Nullable Pointer returned);

  void DeleteProcThreadAttributeList(Pointer list);

  boolean CreateProcessW(
      WString program,
      char[] commandLine,
      @Nullable Pointer processSecurity,
      @Nullable Pointer threadSecurity,
      boolean inheritHandles,
      int flags,
      char[] environment,
      @Nullable WString folder,
      Pointer startup,
      Pointer created);

  long OpenProcess(int access, boolean inherit, int pid);

  int WaitForSingleObject(long handle, int millis);

  boolean GetExitCodeProcess(long process, IntByReference code);

  boolean TerminateProcess(long process, int code);

  boolean K32GetProcessMemoryInfo(long process, Pointer counters, int size);

  long CreateJobObjectW(@Nullable Pointer security, @Nullable WString name);

  boolean SetInformationJobObject(long job, int kind, Pointer information, int size);

  boolean QueryInformationJobObject(
      long job, int kind, Pointer information, int size, @Nullable Pointer returned);

  boolean TerminateJobObject(long job, int code);

  Pointer LocalFree(Pointer memory);

  WString GetCommandLineW();

  int GetOEMCP();
}
