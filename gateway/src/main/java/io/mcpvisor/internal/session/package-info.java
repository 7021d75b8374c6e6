/** Clients' sessions, whose ids outlive the gateway's process. Used on the event loop only. */
@NullMarked
package io.mcpvisor.internal.session;

import org.jspecify.annotations.NullMarked;
