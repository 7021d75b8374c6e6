package io.mcpvisor.internal.buffer;

/**
 * The memory budgets for messages. Requests and replies have separate budgets, because a request
 * holds its memory until its reply has been sent.
 *
 * @param store for what outlives a request
 */
public record MemoryBudgets(ByteBudget requests, ByteBudget replies, BoundedStore store) {
  /**
   * Returns budgets that fit in the heap, with room left for the reserves, the overdrafts, and the
   * copy that joins a message's pieces.
   */
  public static MemoryBudgets belowHeap() {
    long share = Runtime.getRuntime().maxMemory() / 8;
    return new MemoryBudgets(
        new ByteBudget(share), new ByteBudget(share), new BoundedStore(share / 2));
  }
}
