package io.mcpvisor;

/** Who shares one process of a server. */
public enum Scope {
  /** Everyone. For servers that keep no state between calls. It is never told of roots. */
  SHARED,
  /** The sessions of one project folder. For file and language servers. */
  WORKSPACE,
  /** One session alone. For a browser per agent. */
  SESSION
}
