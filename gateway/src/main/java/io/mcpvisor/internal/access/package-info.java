/** Who may reach what: hosts and origins, clients' tokens, their rates, and the audit log. */
@NullMarked
package io.mcpvisor.internal.access;

import org.jspecify.annotations.NullMarked;
