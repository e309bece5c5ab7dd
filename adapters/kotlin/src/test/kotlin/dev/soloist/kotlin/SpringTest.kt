package dev.soloist.kotlin

import dev.soloist.Lease
import dev.soloist.LockBusyException
import dev.soloist.LockLostException
import dev.soloist.Locker
import dev.soloist.LossPolicy
import dev.soloist.Outcome
import dev.soloist.spring.aop.DistributedLock
import dev.soloist.spring.aop.SkipHandler
import dev.soloist.spring.scheduling.Leader
import dev.soloist.spring.scheduling.SingletonJob
import java.io.IOException
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.locks.LockSupport
import java.util.function.Supplier
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.isActive
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.springframework.context.annotation.AnnotationConfigApplicationContext
import org.springframework.core.SpringVersion
import org.springframework.scheduling.annotation.Scheduled
import org.springframework.transaction.ReactiveTransaction
import org.springframework.transaction.ReactiveTransactionManager
import org.springframework.transaction.TransactionDefinition
import org.springframework.transaction.annotation.EnableTransactionManagement
import org.springframework.transaction.annotation.Transactional
import reactor.core.publisher.Mono

class SpringTest : Replicas() {
  private val context = AnnotationConfigApplicationContext()
  private val work = SlowToStop()
  private val transactions = Transactions()

  @EnableTransactionManagement class On

  /** Notes how each transaction ends, and whether the lock is free by then. */
  inner class Transactions : ReactiveTransactionManager {
    val ends = CopyOnWriteArrayList<String>()

    override fun getReactiveTransaction(definition: TransactionDefinition?) =
      Mono.just<ReactiveTransaction>(object : ReactiveTransaction {})

    override fun commit(transaction: ReactiveTransaction) = end("commit")

    override fun rollback(transaction: ReactiveTransaction) = end("rollback")

    private fun end(how: String) =
      Mono.fromRunnable<Void> { ends.add("$how, free ${isFree("tx")}") }
  }

  open class Service {
    @DistributedLock(key = "order-#{#id}")
    open suspend fun order(id: Int, body: suspend () -> String) = body()

    @DistributedLock(key = "slow") open suspend fun slow(work: SlowToStop) = work.run()

    @DistributedLock(key = "lenient", onLeaseExpired = LossPolicy.IGNORE)
    open suspend fun lenient(body: suspend () -> String) = body()

    @DistributedLock(key = "count", skipHandler = SkipHandler.ReturnDefault::class)
    open suspend fun count() = 7

    @DistributedLock(key = "count", skipHandler = SkipHandler.ReturnDefault::class)
    open suspend fun countOrNull(): Int? = 7

    @DistributedLock(key = "count", skipHandler = SkipHandler.ReturnDefault::class)
    open suspend fun touch() {}

    @Transactional
    @DistributedLock(key = "tx")
    open suspend fun transactional(body: suspend () -> String) = body()

    @Transactional open suspend fun onlyTransactional(work: SlowToStop) = work.run()
  }

  private inline fun <reified T : Any> start(): T = start(T::class.java)

  private fun <T : Any> start(bean: Class<T>): T {
    context.registerBean(Locker::class.java, Supplier { here })
    context.beanFactory.registerSingleton("work", work)
    context.beanFactory.registerSingleton("transactions", transactions)
    context.register(Enabled::class.java, On::class.java, bean)
    context.refresh()
    return context.getBean(bean)
  }

  private fun outcome(job: String) =
    there.admin().inspect(job).lastRun().map { it.outcome() }.orElse(null)

  @AfterEach fun closeContext() = context.close()

  @Test
  fun theLibrariesAreThoseThatTheBuildAskedFor() {
    assertThat("${SpringVersion.getVersion()} ${KotlinVersion.CURRENT}")
      .isEqualTo(System.getProperty("expected.versions"))
  }

  @Test
  fun aLockedFunctionHasItsLeaseAndItsCallersContext() = test {
    val service = start<Service>()
    val seen =
      withContext(CoroutineName("caller")) {
        service.order(17) {
          assertThat(there.tryAcquire("order-17")).isEmpty()
          "${leaseAfterSuspending()} ${currentCoroutineContext()[CoroutineName]?.name}"
        }
      }
    assertThat(seen).isEqualTo("order-17 caller")
    assertThat(isFree("order-17")).isTrue()
    assertThat(leaseAfterSuspending()).isEqualTo("none")
  }

  @Test
  fun failuresAndSkipsReachTheCaller() = test {
    val service = start<Service>()
    assertThat(failureOf { service.order(1) { throw IOException() } })
      .isInstanceOf(IOException::class.java)
    there.acquire("order-1")
    assertThat(failureOf { service.order(1) { "ran" } }).isInstanceOf(LockBusyException::class.java)
    assertThat(service.count()).isEqualTo(7)
    there.acquire("count")
    assertThat(service.count()).isZero()
    assertThat(service.countOrNull()).isNull()
    service.touch()
  }

  @Test
  fun aLossCancelsALockedFunctionUnlessItsPolicyIsLenient() = test {
    val service = start<Service>()
    val failure = async { failureOf { service.slow(work) } }
    work.started.await()
    takeAway("slow")
    work.cancelled.await()
    delay(100)
    assertThat(failure.isCompleted).isFalse()
    work.mayEnd.release()
    assertThat(failure.await()).isInstanceOf(LockLostException::class.java)

    val result = service.lenient {
      takeAway("lenient")
      leaseAfterSuspending()
    }
    assertThat(result).isEqualTo("lenient")
  }

  @Test
  fun cancelledFunctionsKeepAllTheirLocksUntilTheyHaveEnded() = test {
    val service = start<Service>()
    val caller = launch {
      withLock(here, "outermost") { service.order(1) { service.slow(work).toString() } }
    }
    work.started.await()
    caller.cancel()
    work.cancelled.await()
    val names = listOf("outermost", "order-1", "slow")
    names.forEach { assertStaysTaken(it) }
    work.mayEnd.release()
    until { names.all(::isFree) }
  }

  @Test
  fun withLockWaitsForAProxiedFunctionThatWasCancelled() = test {
    val service = start<Service>()
    val caller = launch { withLock(here, "tx") { service.onlyTransactional(work) } }
    assertThat(work.started.await()).isEqualTo("tx")
    caller.cancel()
    work.cancelled.await()
    assertStaysTaken("tx")
    work.mayEnd.release()
    caller.join()
    assertThat(isFree("tx")).isTrue()
  }

  @Test
  fun theTransactionEndsInsideTheLock() = test {
    val service = start<Service>()
    assertThat(service.transactional { leaseAfterSuspending() }).isEqualTo("tx")
    failureOf { service.transactional { error("broken") } }
    assertThat(transactions.ends).containsExactly("commit, free false", "rollback, free false")
  }

  open class Streams {
    @DistributedLock(key = "a") open suspend fun items(): Flow<Int> = flowOf(1)
  }

  @Test
  fun aFunctionThatReturnsAFlowIsRefused() {
    assertThatThrownBy { start<Streams>() }.hasStackTraceContaining("collect that value")
  }

  class Billing(private val work: SlowToStop) {
    @Scheduled(fixedDelayString = "P1D")
    @SingletonJob(name = "billing")
    suspend fun bill() = work.run()
  }

  @Test
  fun aLossCancelsAJobWhoseCleanUpIsNotInterrupted() = test {
    start<Billing>()
    assertThat(work.started.await()).isEqualTo("billing")
    assertStaysTaken("billing")
    takeAway("billing")
    work.cancelled.await()
    work.mayEnd.release()
    work.cleanedUp.await()
  }

  class Spinning {
    val started = ConcurrentHashMap.newKeySet<String>()
    val cancelled = ConcurrentHashMap.newKeySet<String>()

    @Scheduled(fixedDelayString = "P1D") @SingletonJob(name = "job") suspend fun job() = spin("job")

    @Leader(name = "leader") suspend fun leader() = spin("leader")

    private suspend fun spin(name: String) {
      started.add(name)
      while (currentCoroutineContext().isActive) LockSupport.parkNanos(1_000_000)
      cancelled.add(name)
    }
  }

  @Test
  fun aLossCancelsAJobAndALeaderThatHaveNeverSuspended() = test {
    val bean = start<Spinning>()
    until { bean.started.size == 2 }
    there.admin().forceRelease("job")
    takeAway("leader")
    until { bean.cancelled.size == 2 }
  }

  open class Reports {
    @Scheduled(fixedDelayString = "P1D")
    @SingletonJob(name = "good")
    @DistributedLock(key = "inner")
    open suspend fun good() = check(leaseAfterSuspending() == "inner")

    @Scheduled(fixedDelayString = "P1D")
    @SingletonJob(name = "bad")
    open suspend fun bad() = check(leaseAfterSuspending() != "bad")
  }

  @Test
  fun theOutcomeOfAJobIsThatOfItsCoroutine() = test {
    start<Reports>()
    until { listOf("good", "bad").none { outcome(it) in listOf(null, Outcome.UNFINISHED) } }
    assertThat(outcome("good")).isEqualTo(Outcome.SUCCEEDED)
    assertThat(outcome("bad")).isEqualTo(Outcome.FAILED)
  }

  class Outbox(private val work: SlowToStop) {
    @Leader(name = "outbox")
    suspend fun relay(lease: Lease) {
      check(lease === currentCoroutineContext().lease)
      work.run()
    }
  }

  @Test
  fun aSuspendingLeaderIsCancelledAtShutdownAndHandsOverOnceItHasEnded() = test {
    start<Outbox>()
    assertThat(work.started.await()).isEqualTo("outbox")
    val closing = launch(Dispatchers.IO) { context.close() }
    work.cancelled.await()
    assertStaysTaken("outbox")
    work.mayEnd.release()
    closing.join()
    assertThat(work.cleanedUp.isCompleted).isTrue()
    assertThat(isFree("outbox")).isTrue()
  }
}
