package dev.soloist.kotlin

import dev.soloist.Lease
import java.util.concurrent.CompletableFuture
import java.util.concurrent.ConcurrentHashMap
import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.CoroutineContext
import kotlinx.coroutines.Job
import kotlinx.coroutines.ThreadContextElement

/**
 * Has every thread that resumes a coroutine enter the lease, and those of the enclosing blocks.
 *
 * It also notes the coroutines that run under it. Spring starts a proxied function in a coroutine
 * without a parent, so cancelling the caller does not wait for that function to end.
 */
internal class LeaseElement(val lease: Lease, outer: LeaseElement?) :
  AbstractCoroutineContextElement(LeaseElement), ThreadContextElement<List<Lease.Scope>> {

  companion object Key : CoroutineContext.Key<LeaseElement>

  private val outermostFirst: List<LeaseElement> = outer?.outermostFirst.orEmpty() + this
  private val running = ConcurrentHashMap.newKeySet<Job>()

  override fun updateThreadContext(context: CoroutineContext): List<Lease.Scope> {
    val wasInterrupted = Thread.currentThread().isInterrupted
    val scopes = outermostFirst.map { it.enter(context[Job]) }
    // Entering a lost lease may interrupt. That would break every step of a coroutine's clean-up.
    if (!wasInterrupted) Thread.interrupted()
    return scopes
  }

  private fun enter(job: Job?): Lease.Scope {
    if (job != null && running.add(job)) job.invokeOnCompletion { running.remove(job) }
    return lease.enter()
  }

  override fun restoreThreadContext(context: CoroutineContext, oldState: List<Lease.Scope>) =
    oldState.asReversed().forEach { it.close() }

  /** Completes when the coroutines that have been cancelled by now have ended. */
  fun cancelledWorkEnded(): CompletableFuture<Void> {
    val ends =
      running
        .filter { it.isCancelled && !it.isCompleted }
        .map { job ->
          CompletableFuture<Unit>().also { end -> job.invokeOnCompletion { end.complete(Unit) } }
        }
    val all = CompletableFuture.allOf(*ends.toTypedArray())
    // Their clean-up may cancel others.
    return if (ends.isEmpty()) all else all.thenCompose { cancelledWorkEnded() }
  }

  override fun toString() = lease.toString()
}
