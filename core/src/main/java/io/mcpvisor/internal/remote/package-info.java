/** The transports to a server that runs elsewhere: Streamable HTTP, and HTTP with SSE before it. */
@NullMarked
package io.mcpvisor.internal.remote;

import org.jspecify.annotations.NullMarked;
