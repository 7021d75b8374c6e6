/** Keeps secrets and logins encrypted, under a key that the system holds. */
@NullMarked
package io.mcpvisor.internal.secret;

import org.jspecify.annotations.NullMarked;
