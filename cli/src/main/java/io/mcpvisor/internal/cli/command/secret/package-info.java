/** The commands that keep secrets. */
@NullMarked
package io.mcpvisor.internal.cli.command.secret;

import org.jspecify.annotations.NullMarked;
