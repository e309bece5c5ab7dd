package dev.soloist.testkit;

import java.util.Set;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives each test its {@link Fixture}, and closes it afterwards. */
final class FixtureExtension implements ParameterResolver, AfterEachCallback {
  private static final ExtensionContext.Namespace KEYS =
      ExtensionContext.Namespace.create(FixtureExtension.class);

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Fixture.class;
  }

  @Override
  public Fixture resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Object test = context.getRequiredTestInstance();
    Fixture fixture =
        test instanceof LockStoreContract locks
            ? new Fixture(locks.url(), locks.traits())
            : new Fixture(((RecordStoreContract) test).url(), Set.of());
    context.getStore(KEYS).put(Fixture.class, fixture);
    return fixture;
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    Fixture fixture = context.getStore(KEYS).remove(Fixture.class, Fixture.class);
    if (fixture != null) {
      fixture.close();
    }
  }
}
