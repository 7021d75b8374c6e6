package io.mcpvisor.internal.wire;

/**
 * The budgets for messages. There are two, since a request holds its room until its reply is out.
 */
public record Memory(ByteBudget requests, ByteBudget replies) {
  /** Leaves room for the reserves, the overdrafts, and the copy that joins a message's pieces. */
  public static Memory belowHeap() {
    long share = Runtime.getRuntime().maxMemory() / 8;
    return new Memory(new ByteBudget(share), new ByteBudget(share));
  }
}
