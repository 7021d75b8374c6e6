/** Starts servers with their secrets, and inside Anthropic's sandbox-runtime. */
@NullMarked
package io.mcpvisor.internal.sandbox;

import org.jspecify.annotations.NullMarked;
