package io.mcpvisor.internal.cli;

import io.mcpvisor.ServerState;

/** Colours, where they are wanted. The text must be printable already. */
record Style(boolean coloured) {
  String bold(String text) {
    return paint("1", text);
  }

  String faint(String text) {
    return paint("2", text);
  }

  String good(String text) {
    return paint("32", text);
  }

  String doubtful(String text) {
    return paint("33", text);
  }

  String bad(String text) {
    return paint("31", text);
  }

  /** Only what needs a look stands out. */
  String of(ServerState state, String text) {
    return state.isFault() ? bad(text) : state == ServerState.STARTING ? doubtful(text) : text;
  }

  private String paint(String code, String text) {
    return coloured ? "\u001B[" + code + "m" + text + "\u001B[0m" : text;
  }
}
