package io.mcpvisor.internal.bridge;

import io.mcpvisor.internal.policy.Oversight;
import org.jspecify.annotations.Nullable;

/**
 * One client's entry for a server.
 *
 * @param name its name for the server, which other entries that share the process may name
 *     differently
 * @param folder where the client works; null if that is not known
 */
public record BridgedEntry(String name, @Nullable String folder, Oversight oversight) {}
