/** The adapter for the MCP Java SDK, and so for Spring AI. */
@NullMarked
package io.mcpvisor.mcpsdk;

import org.jspecify.annotations.NullMarked;
