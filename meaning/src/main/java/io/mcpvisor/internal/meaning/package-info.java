/**
 * The optional model with which tools are searched by their meaning. It runs in a process of its
 * own.
 */
@NullMarked
package io.mcpvisor.internal.meaning;

import org.jspecify.annotations.NullMarked;
