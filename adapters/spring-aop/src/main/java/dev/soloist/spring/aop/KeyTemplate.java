package dev.soloist.spring.aop;

import dev.soloist.spi.Settings;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.Expression;
import org.springframework.expression.ParserContext;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.common.CompositeStringExpression;
import org.springframework.expression.common.LiteralExpression;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.ReflectivePropertyAccessor;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.StringUtils;

/** A key, parsed and checked once. Arguments only ever enter it as values of variables. */
final class KeyTemplate {
  private static final SpelExpressionParser PARSER = new SpelExpressionParser();
  private static final Pattern BARE_VARIABLE = Pattern.compile("#[\\p{L}_]");

  private final List<PropertyAccessor> accessors = List.of(new ReflectivePropertyAccessor());
  private final Map<String, Integer> variables = new HashMap<>();
  private final Class<?>[] types;
  private final BeanFactory beans;
  private final List<Expression> parts;

  /** The annotation may be on an overridden method, whose parameter names then count first. */
  KeyTemplate(String text, Method method, Method annotated, BeanFactory beans) {
    this.beans = beans;
    this.types = method.getParameterTypes();
    for (int i = 0; i < types.length; i++) {
      variables.put("p" + i, i);
      variables.put("a" + i, i);
    }
    for (Method source : List.of(method, annotated)) {
      String[] names = new DefaultParameterNameDiscoverer().getParameterNames(source);
      for (int i = 0; names != null && i < names.length; i++) {
        variables.put(names[i], i);
      }
    }
    if (text.isBlank()) {
      throw new IllegalArgumentException("its key is empty");
    }
    Expression whole = PARSER.parseExpression(text, ParserContext.TEMPLATE_EXPRESSION);
    parts =
        whole instanceof CompositeStringExpression composite
            ? List.of(composite.getExpressions())
            : List.of(whole);
    for (Expression part : parts) {
      if (part instanceof SpelExpression spel) {
        check(spel.getAST(), false);
      } else if (BARE_VARIABLE.matcher(Settings.name("key", part.getExpressionString())).find()) {
        throw new IllegalArgumentException(
            "its key has a variable outside #{...}. Write it as in \"order-#{#id}\"");
      }
    }
  }

  /** Returns the key, if it is the same for every call. */
  Optional<String> constant() {
    return parts.size() == 1 && parts.get(0) instanceof LiteralExpression literal
        ? Optional.of(literal.getExpressionString())
        : Optional.empty();
  }

  String evaluate(@Nullable Object[] arguments) {
    StandardEvaluationContext context = new StandardEvaluationContext();
    context.setPropertyAccessors(accessors);
    context.setBeanResolver(new BeanFactoryResolver(beans));
    variables.forEach((name, index) -> context.setVariable(name, arguments[index]));
    StringBuilder key = new StringBuilder();
    for (Expression part : parts) {
      key.append(
          part instanceof SpelExpression spel
              ? KeyText.of(spel.getAST(), new ExpressionState(context))
              : part.getExpressionString());
    }
    return Settings.name("key", key.toString());
  }

  /** SpEL takes an unknown variable for null, and finds other mistakes only when it gets there. */
  private void check(SpelNode node, boolean hasTarget) {
    String text = node.toStringAST();
    if (node instanceof VariableReference
        && !text.equals("#this")
        && !variables.containsKey(text.substring(1))) {
      throw new IllegalArgumentException(
          "its key uses "
              + text
              + ", but the variables are "
              + new TreeSet<>(variables.keySet())
              + ". Parameter names need javac's -parameters flag");
    }
    if (node instanceof BeanReference && !beans.containsBean(text.replaceAll("^@|'", ""))) {
      throw new IllegalArgumentException("its key uses " + text + ", but there is no such bean");
    }
    if (!hasTarget
        && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
      throw new IllegalArgumentException(
          "its key uses " + text + " by itself. Write #name for an argument, or @name for a bean");
    }
    boolean chain = node instanceof CompoundExpression;
    if (chain
        && node.getChild(0) instanceof VariableReference variable
        && node.getChild(1) instanceof PropertyOrFieldReference property) {
      checkProperty(variable.toStringAST().substring(1), property.getName());
    }
    boolean allowsBareNames =
        node instanceof Selection
            || node instanceof Projection
            || node instanceof Indexer
            || node instanceof InlineMap;
    for (int i = 0; i < node.getChildCount(); i++) {
      check(node.getChild(i), hasTarget || allowsBareNames || (chain && i > 0));
    }
  }

  /** Only a final type settles which properties an argument has. */
  private void checkProperty(String variable, String property) {
    Integer index = variables.get(variable);
    Class<?> type = index == null ? Object.class : types[index];
    if (!Modifier.isFinal(type.getModifiers())
        || type.isArray()
        || type.isPrimitive()
        || type == Class.class
        || type == Optional.class) {
      return;
    }
    String suffix = StringUtils.capitalize(property);
    List<String> spellings = List.of(property, "get" + suffix, "is" + suffix, "get" + property);
    if (Stream.concat(Arrays.stream(type.getMethods()), Arrays.stream(type.getFields()))
        .noneMatch(member -> spellings.contains(member.getName()))) {
      throw new IllegalArgumentException(
          "its key uses '" + property + "', which is no public property of " + type.getName());
    }
  }
}
