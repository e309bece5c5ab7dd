package dev.soloist.spring.aop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;

/** The advisors that a call of one method passes, outermost first, through nested proxies. */
record AdviceChain(List<Advisor> advisors) {

  static AdviceChain of(Object bean, Method method) {
    Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
    List<Advisor> advisors = new ArrayList<>();
    for (Object layer = bean;
        layer instanceof Advised proxy;
        layer = AopProxyUtils.getSingletonTarget(layer)) {
      for (Advisor advisor : proxy.getAdvisors()) {
        if (!(advisor instanceof PointcutAdvisor some)
            || (some.getPointcut().getClassFilter().matches(type)
                && some.getPointcut().getMethodMatcher().matches(method, type))) {
          advisors.add(advisor);
        }
      }
    }
    return new AdviceChain(advisors);
  }

  boolean isAsync() {
    return advisors.stream()
        .anyMatch(each -> each.getAdvice() instanceof AsyncExecutionInterceptor);
  }

  boolean isTransactional() {
    return advisors.stream().anyMatch(Transactions::isAdvisor);
  }

  AdviceChain before(Advisor advisor) {
    return new AdviceChain(advisors.subList(0, advisors.indexOf(advisor)));
  }

  AdviceChain after(Advisor advisor) {
    return new AdviceChain(advisors.subList(advisors.indexOf(advisor) + 1, advisors.size()));
  }
}
