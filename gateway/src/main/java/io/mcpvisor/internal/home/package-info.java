/** The files that a gateway keeps. */
@NullMarked
package io.mcpvisor.internal.home;

import org.jspecify.annotations.NullMarked;
