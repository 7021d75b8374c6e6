/** Tries servers once, and says in plain words what is wrong with them. */
@NullMarked
package io.mcpvisor.internal.doctor;

import org.jspecify.annotations.NullMarked;
