/** What the supervisor needs from a transport. */
@NullMarked
package io.mcpvisor.internal.link;

import org.jspecify.annotations.NullMarked;
