package dev.soloist.testkit;

import org.junit.jupiter.api.Test;

/** Random operations, compared step by step with the {@link Model}. */
interface ModelTests {

  @Test
  default void randomOperationsMatchTheModel(Fixture kit) {
    long firstSeed = Long.getLong("soloist.testkit.seed", 1);
    for (long seed = firstSeed;
        seed < firstSeed + Integer.getInteger("soloist.testkit.walks", 12);
        seed++) {
      new RandomWalk(kit, seed).run(50);
    }
  }
}
