package dev.soloist.kotlin

import dev.soloist.Lease
import dev.soloist.spi.CoroutineBridge
import kotlin.coroutines.Continuation
import kotlinx.coroutines.Dispatchers

/** What the Spring adapters find through `ServiceLoader`. */
internal class DefaultCoroutineBridge : CoroutineBridge {
  override fun bind(lease: Lease, caller: Any?): CoroutineBridge.Binding {
    // Without a caller, the dispatcher is the one that Spring gives a scheduled function.
    val context = (caller as Continuation<*>?)?.context ?: Dispatchers.Unconfined
    val element = LeaseElement(lease, context[LeaseElement])
    return object : CoroutineBridge.Binding {
      override fun continuation() =
        Continuation<Any?>(context + element) { error("This continuation only carries a context") }

      override fun cancelledWorkEnded() = element.cancelledWorkEnded()
    }
  }
}
