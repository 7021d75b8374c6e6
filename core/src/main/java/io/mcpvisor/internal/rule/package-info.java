/** The rules that decide whether a tool call may run. Nothing here has state. */
@NullMarked
package io.mcpvisor.internal.rule;

import org.jspecify.annotations.NullMarked;
