/** Starts programs so that they, and all that they start, can be ended. */
@NullMarked
package io.mcpvisor.internal.process;

import org.jspecify.annotations.NullMarked;
