/** The record of calls: how it is written, kept across a kill, and read. */
@NullMarked
package io.mcpvisor.internal.audit;

import org.jspecify.annotations.NullMarked;
