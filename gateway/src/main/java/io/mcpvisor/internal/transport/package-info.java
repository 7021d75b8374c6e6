/** The protocol's HTTP transports, towards clients. Used on the event loop only. */
@NullMarked
package io.mcpvisor.internal.transport;

import org.jspecify.annotations.NullMarked;
