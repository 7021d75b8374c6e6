/** What each server offered when it was first seen or last accepted, and how it differs now. */
@NullMarked
package io.mcpvisor.internal.pin;

import org.jspecify.annotations.NullMarked;
