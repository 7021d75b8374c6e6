package io.mcpvisor.internal.process;

/** The kinds of operating system that mcpvisor tells apart. */
public enum Platform {
  /** Or any other Unix. */
  LINUX,
  MAC,
  WINDOWS;

  public static final Platform CURRENT = of(System.getProperty("os.name", ""));

  private static Platform of(String name) {
    return name.startsWith("Windows") ? WINDOWS : name.startsWith("Mac") ? MAC : LINUX;
  }

  public static boolean isWindows() {
    return CURRENT == WINDOWS;
  }
}
