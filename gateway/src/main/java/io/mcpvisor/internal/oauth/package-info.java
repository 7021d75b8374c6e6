/** Logins to remote servers, by OAuth 2.1. Nimbus is loaded only when a token is asked for. */
@NullMarked
package io.mcpvisor.internal.oauth;

import org.jspecify.annotations.NullMarked;
