/** JSON-RPC messages, the protocol's revisions, and the memory that messages may take. */
@NullMarked
package io.mcpvisor.internal.wire;

import org.jspecify.annotations.NullMarked;
