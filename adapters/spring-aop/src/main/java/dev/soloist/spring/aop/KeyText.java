package dev.soloist.spring.aop;

import java.util.Date;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.util.ClassUtils;

/**
 * Evaluates an expression to the text of a key. It concatenates by itself, since SpEL would write
 * "null", or an identity hash that gives every call a lock of its own.
 */
final class KeyText {
  private static final ConversionService CONVERSIONS = DefaultConversionService.getSharedInstance();

  private KeyText() {}

  static String of(SpelNode node, ExpressionState state) {
    return text(node, value(node, state));
  }

  private static @Nullable Object value(SpelNode node, ExpressionState state) {
    if (node instanceof OpPlus && node.getChildCount() == 2) {
      Object left = value(node.getChild(0), state);
      Object right = value(node.getChild(1), state);
      if (left instanceof String || right instanceof String) {
        return text(node.getChild(0), left) + text(node.getChild(1), right);
      }
    }
    return node.getValue(state);
  }

  private static String text(SpelNode node, @Nullable Object value) {
    if (value == null) {
      throw new IllegalArgumentException(node.toStringAST() + " is null");
    }
    Class<?> type = value.getClass();
    // A Date prints in the JVM's zone. So would java.sql.Date's instant, whose text is just a day.
    if (type == Date.class) {
      return ((Date) value).toInstant().toString();
    }
    boolean convertible = CONVERSIONS.canConvert(type, String.class);
    if (!convertible
        && ClassUtils.getMethod(type, "toString").getDeclaringClass() == Object.class) {
      throw new IllegalArgumentException(
          type.getName()
              + " has no toString(), so equal values would get different locks. Use its id");
    }
    String text = String.valueOf(convertible ? CONVERSIONS.convert(value, String.class) : value);
    if (text.isBlank() && !(node instanceof StringLiteral)) {
      throw new IllegalArgumentException(node.toStringAST() + " is empty");
    }
    return text;
  }
}
