/** The commands, and what they print. */
@NullMarked
package io.mcpvisor.internal.cli;

import org.jspecify.annotations.NullMarked;
