/**
 * Keeps one server running and tells its callers the truth.
 *
 * <p>Nothing here does I/O or blocks: the clock, the random source and the launcher are handed in.
 * The public methods of {@link io.mcpvisor.internal.supervision.Supervisor} and {@link
 * io.mcpvisor.internal.supervision.Call} are for any thread. All other code, listeners included,
 * runs on the supervisor's serial executor.
 */
@NullMarked
package io.mcpvisor.internal.supervision;

import org.jspecify.annotations.NullMarked;
