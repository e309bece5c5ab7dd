package dev.soloist.kotlin

import dev.soloist.Election
import dev.soloist.Lease
import dev.soloist.LockLostException
import dev.soloist.LockOptions
import dev.soloist.Locker
import java.util.concurrent.CancellationException
import java.util.concurrent.CompletableFuture
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.cancel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.future.await
import kotlinx.coroutines.future.future
import kotlinx.coroutines.withContext

/** The innermost lease that this coroutine runs under. [Lease.current] returns the same one. */
val CoroutineContext.lease: Lease?
  get() = this[LeaseElement]?.lease

/**
 * Takes the lock, runs [block] as [withLease] does, and releases the lock when the block and its
 * children have ended, also after a cancellation. Waiting holds no thread. The lock is not
 * reentrant.
 *
 * It is no extension of [Locker], whose own, blocking `withLock` would hide it.
 *
 * @param cancelOnLoss if false, the block runs to its end, and the options' loss policy applies
 * @throws dev.soloist.LockBusyException if the lock is still busy when the options' wait is over
 * @throws LockLostException if the lease was lost
 */
suspend fun <T> withLock(
  locker: Locker,
  name: String,
  options: LockOptions = LockOptions.defaults(),
  cancelOnLoss: Boolean = true,
  block: suspend CoroutineScope.(Lease) -> T,
): T {
  val lease = awaitLease(locker.acquireAsync(name, options))
  var succeeded = false
  try {
    return withLease(lease, cancelOnLoss, block).also { succeeded = true }
  } finally {
    release { if (succeeded) lease.complete() else lease.close() }
  }
}

/**
 * Runs [block] with the lease in its context, and leaves the lease open. Call it once, around all
 * the work of a lease.
 *
 * @param cancelOnLoss whether a loss cancels the block
 * @throws LockLostException if a loss cancelled the block, or the lease was not held at the start
 */
suspend fun <T> withLease(
  lease: Lease,
  cancelOnLoss: Boolean = true,
  block: suspend CoroutineScope.(Lease) -> T,
): T {
  if (!lease.isHeld) throw LockLostException(lease.name(), "it ended before the work could start")
  val element = LeaseElement(lease, currentCoroutineContext()[LeaseElement])
  try {
    return coroutineScope {
      if (cancelOnLoss) lease.onLost { cancel("$lease was lost") }
      withContext(element) { block(lease) }
    }
  } catch (e: CancellationException) {
    currentCoroutineContext().ensureActive()
    // A caller that was not cancelled itself would take a cancellation for a normal end.
    throw if (cancelOnLoss && lease.isLost) {
      LockLostException(lease.name(), "its coroutine was cancelled for that")
    } else e
  } finally {
    withContext(NonCancellable) { element.cancelledWorkEnded().await() }
  }
}

/**
 * Sets a leader's task that runs in a coroutine, on [Dispatchers.Default] unless [context] has a
 * dispatcher. The end of the term cancels it, and the lock is handed over once it has ended.
 */
fun Election.Builder.suspendingTask(
  context: CoroutineContext = EmptyCoroutineContext,
  block: suspend CoroutineScope.(Lease) -> Unit,
): Election.Builder = task { lease ->
  // Unlike runBlocking, join goes on waiting through the interrupt that ends a term.
  CoroutineScope(context.minusKey(Job))
    .future { runCatching { withLease(lease, block = block) } }
    .join()
    .getOrThrow()
}

private suspend fun awaitLease(request: CompletableFuture<Lease>): Lease =
  try {
    request.await()
  } catch (e: CancellationException) {
    // A coroutine can be cancelled between the grant and its own resumption.
    request.cancel(false)
    if (!request.isCompletedExceptionally) release { request.join().close() }
    throw e
  }

/** A release blocks, and must happen in a cancelled coroutine too. */
private suspend fun release(call: () -> Unit) =
  withContext(NonCancellable) { withContext(Dispatchers.IO) { call() } }
