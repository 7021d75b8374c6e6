package io.mcpvisor.internal.call;

/**
 * One step of the call pipeline. It sees every request, not only tool calls, and does one of three
 * things:
 *
 * <ul>
 *   <li>It answers at once: it calls {@code listener.ended}, and returns {@link CallHandle#ENDED}.
 *   <li>It goes on: it calls {@code next.proceed}, perhaps with a changed request, or with a {@link
 *       ForwardingCallListener} that sees the outcome first.
 *   <li>It goes on later, from {@link CallRequest#executor}. It then returns a handle of its own,
 *       which must end the call if that is cancelled first.
 * </ul>
 *
 * <p>An interceptor must not block. The library calls it from its users' threads, so one that keeps
 * state must be thread-safe.
 */
@FunctionalInterface
public interface CallInterceptor {
  /** Stands for a step that is switched off. The pipeline leaves it out. */
  CallInterceptor NONE = (request, listener, next) -> next.proceed(request, listener);

  /** The steps that follow an interceptor. */
  @FunctionalInterface
  interface Chain {
    CallHandle proceed(CallRequest request, CallListener listener);
  }

  CallHandle intercept(CallRequest request, CallListener listener, Chain next);
}
