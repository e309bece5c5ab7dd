package dev.soloist.kotlin

import dev.soloist.Election
import dev.soloist.Lease
import dev.soloist.LockBusyException
import dev.soloist.LockLostException
import dev.soloist.LossPolicy
import java.io.IOException
import java.util.concurrent.Executors
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class WithLockTest : Replicas() {
  @Test
  fun theLeaseFollowsTheCoroutineAndItsChildren() = test {
    val seen =
      withLock(here, "outer") {
        listOf(
          async { leaseAfterSuspending() }.await(),
          withLock(here, "inner") { leaseAfterSuspending() },
          leaseAfterSuspending(),
        )
      }
    assertThat(seen + leaseAfterSuspending()).containsExactly("outer", "inner", "outer", "none")
    assertThat(here.heldLeases()).isZero()
  }

  @Test
  fun aThousandCoroutinesOnOneThreadTakeTurnsAndLeaveItClean() = test {
    Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { thread ->
      val inside = AtomicInteger()
      val counts =
        List(1000) { index ->
          async(thread) {
            withLock(if (index % 2 == 0) here else there, "a", patient) {
              inside.incrementAndGet().also {
                yield()
                inside.decrementAndGet()
              }
            }
          }
        }
      assertThat(counts.awaitAll()).containsOnly(1)
      assertThat(withContext(thread) { Lease.current() }).isEmpty()
    }
  }

  @Test
  fun failuresReachTheCaller() = test {
    assertThat(failureOf { withLock(here, "a") { throw IOException("broken") } })
      .isInstanceOf(IOException::class.java)
    there.acquire("a")
    assertThat(failureOf { withLock(here, "a") {} }).isInstanceOf(LockBusyException::class.java)
  }

  @Test
  fun aLossCancelsTheBlockAndFailsTheCall() = test {
    val work = SlowToStop()
    val failure = async { failureOf { withLock(here, "a") { work.run() } } }
    work.started.await()
    takeAway("a")
    work.cancelled.await()
    work.mayEnd.release()
    assertThat(failure.await()).isInstanceOf(LockLostException::class.java)
  }

  @Test
  fun withoutCancellationTheLossPolicyDecides() = test {
    suspend fun run(policy: LossPolicy) =
      withLock(here, "a", patient.withLossPolicy(policy), cancelOnLoss = false) {
        takeAway("a")
        leaseAfterSuspending()
      }
    assertThat(run(LossPolicy.IGNORE)).isEqualTo("a")
    assertThat(failureOf { run(LossPolicy.THROW) }).isInstanceOf(LockLostException::class.java)
  }

  @Test
  fun aCancelledBlockKeepsTheLockUntilItHasEnded() = test {
    val work = SlowToStop()
    val caller = launch { withLock(here, "a") { work.run() } }
    work.started.await()
    caller.cancel()
    work.cancelled.await()
    assertStaysTaken("a")
    work.mayEnd.release()
    caller.join()
    assertThat(isFree("a")).isTrue()
  }

  @Test
  fun aGrantForACoroutineThatIsCancelledBeforeItResumesIsReleased() = test {
    Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { thread ->
      val held = there.acquire("a")
      val ran = CompletableDeferred<Unit>()
      withContext(thread) {
        val caller =
          launch(start = CoroutineStart.UNDISPATCHED) {
            withLock(here, "a", patient) { ran.complete(Unit) }
          }
        val behind = here.acquireAsync("a", patient)
        held.close()
        // Blocks the caller's only thread.
        while (here.heldLeases() == 0) Thread.sleep(2)
        Thread.sleep(50)
        caller.cancelAndJoin()
        behind.join().close()
      }
      assertThat(ran.isCompleted).isFalse()
    }
  }

  @Test
  fun cancellingAtAnyMomentLeavesNoLease() = test {
    repeat(500) { round ->
      val caller = launch { withLock(here, "a", patient) { awaitCancellation() } }
      repeat(round % 20) { yield() }
      caller.cancelAndJoin()
    }
    assertThat(withLock(here, "a", patient) { here.heldLeases() }).isEqualTo(1)
  }

  @Test
  fun aSuspendingLeaderHandsOverOnceItHasEnded() = test {
    val work = SlowToStop()
    val election = here.election("outbox").suspendingTask { work.run() }.start()
    assertThat(work.started.await()).isEqualTo("outbox")
    val closing = launch(Dispatchers.IO) { election.close() }
    work.cancelled.await()
    assertStaysTaken("outbox")
    work.mayEnd.release()
    closing.join()
    assertThat(work.cleanedUp.isCompleted).isTrue()
    assertThat(isFree("outbox")).isTrue()
  }

  @Test
  fun aSuspendingLeaderThatClosesItsOwnElectionDoesNotWaitForItself() = test {
    val self = CompletableDeferred<Election>()
    val freeAfterClosing = CompletableDeferred<Boolean>()
    val candidacy =
      here.election("outbox").suspendingTask {
        self.await().close()
        freeAfterClosing.complete(isFree("outbox"))
      }
    self.complete(candidacy.start())
    assertThat(freeAfterClosing.await()).isFalse()
    until { isFree("outbox") }
  }
}
