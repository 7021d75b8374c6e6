/** Reads a user's config file into specs for a pool. */
@NullMarked
package io.mcpvisor.config;

import org.jspecify.annotations.NullMarked;
