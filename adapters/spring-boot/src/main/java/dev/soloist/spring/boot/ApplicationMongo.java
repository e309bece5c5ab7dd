package dev.soloist.spring.boot;

import static org.springframework.util.StringUtils.hasText;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoDatabase;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.env.Environment;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.util.ClassUtils;

/** Finds the application's MongoDB database, with or without Spring Data. */
final class ApplicationMongo {
  private static final String FACTORY = "org.springframework.data.mongodb.MongoDatabaseFactory";
  private static final String PREFIX =
      SpringBootVersion.getVersion().startsWith("3.") ? "spring.data.mongodb" : "spring.mongodb";

  private ApplicationMongo() {}

  /** Returns the named database of the application's client, or else the application's own. */
  static MongoDatabase database(BeanFactory beans, @Nullable String name) {
    if (ClassUtils.isPresent(FACTORY, ApplicationMongo.class.getClassLoader())) {
      MongoDatabaseFactory factory =
          beans.getBeanProvider(MongoDatabaseFactory.class).getIfUnique();
      if (factory != null) {
        return name == null ? factory.getMongoDatabase() : factory.getMongoDatabase(name);
      }
    }
    MongoClient client = beans.getBeanProvider(MongoClient.class).getIfUnique();
    if (client == null) {
      throw new SetupException(
          "soloist.store=mongodb needs one MongoClient bean of the sync driver, or a primary one.",
          "Add spring-boot-starter-data-mongodb, mark one MongoClient @Primary, or set soloist.url"
              + " instead.");
    }
    return client.getDatabase(name == null ? configured(beans.getBean(Environment.class)) : name);
  }

  private static String configured(Environment environment) {
    String name = environment.getProperty(PREFIX + ".database");
    String uri = environment.getProperty(PREFIX + ".uri");
    if (!hasText(name) && hasText(uri)) {
      name = new ConnectionString(uri).getDatabase();
    }
    if (name == null || name.isBlank()) {
      throw new SetupException(
          "soloist.store=mongodb does not know which database to use.",
          "Set " + PREFIX + ".database, or soloist.parameters.database.");
    }
    return name;
  }
}
