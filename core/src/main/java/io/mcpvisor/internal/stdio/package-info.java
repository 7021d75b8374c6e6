/** The transport to a server that we run: its pipes, and the life of its process. */
@NullMarked
package io.mcpvisor.internal.stdio;

import org.jspecify.annotations.NullMarked;
