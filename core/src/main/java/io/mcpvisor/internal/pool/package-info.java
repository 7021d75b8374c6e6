/** The servers of one program, and what they share. */
@NullMarked
package io.mcpvisor.internal.pool;

import org.jspecify.annotations.NullMarked;
