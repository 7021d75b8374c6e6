/** The commands with which a person answers held calls and accepts changed tools. */
@NullMarked
package io.mcpvisor.internal.cli.command.decide;

import org.jspecify.annotations.NullMarked;
