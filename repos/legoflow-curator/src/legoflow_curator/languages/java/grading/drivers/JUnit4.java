package curator;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** JUnit 4, which runs JUnit 3's test cases too. */
final class JUnit4 implements Launcher.Framework {
    /** A class that cannot be set up is reported as one test of this name. */
    private static final String NOT_SET_UP = "initializationError";

    @Override
    public void run(Class<?> type, Events events) {
        if (!holdsTests(type)) {
            return;
        }
        Runner runner = Request.classes(type).getRunner();
        Filter wanted = new Wanted();
        try {
            if (Launcher.isSelective()) {
                wanted.apply(runner);
            }
        } catch (NoTestsRemainException none) {
            return;
        }
        JUnitCore core = new JUnitCore();
        core.addListener(new Listener(events));
        core.run(runner);
    }

    private static final class Wanted extends Filter {
        @Override
        public boolean shouldRun(Description test) {
            if (!test.isTest()) {
                return test.getChildren().stream().anyMatch(this::shouldRun);
            }
            return method(test).equals(NOT_SET_UP) || Launcher.isWanted(method(test));
        }

        @Override
        public String describe() {
            return "the named tests";
        }
    }

    private static boolean holdsTests(Class<?> type) {
        for (Method method : type.getMethods()) {
            if (method.isAnnotationPresent(org.junit.Test.class)) {
                return true;
            }
        }
        return type.isAnnotationPresent(RunWith.class) || junit.framework.TestCase.class.isAssignableFrom(type);
    }

    private static final class Listener extends RunListener {
        private final Events events;
        private final Map<Description, String> running = new HashMap<>();
        private final Map<Description, Throwable> errors = new HashMap<>();

        Listener(Events events) {
            this.events = events;
        }

        @Override
        public void testStarted(Description test) {
            running.put(test, "passed");
            events.start(id(test), test.getClassName(), method(test));
        }

        @Override
        public void testFailure(Failure failure) {
            Description test = failure.getDescription();
            if (running.replace(test, "failed") != null) {
                errors.putIfAbsent(test, failure.getException());
            }
            if (!running.containsKey(test) || method(test).equals(NOT_SET_UP)) {
                events.broken(failure.getException());
            }
        }

        @Override
        public void testAssumptionFailure(Failure failure) {
            running.replace(failure.getDescription(), "passed", "skipped");
        }

        @Override
        public void testIgnored(Description test) {
            events.finish(id(test), test.getClassName(), method(test), "skipped", null);
        }

        @Override
        public void testFinished(Description test) {
            String status = running.remove(test);
            if (status != null) {
                events.finish(id(test), test.getClassName(), method(test), status, errors.remove(test));
            }
        }
    }

    private static String id(Description test) {
        return test.getClassName() + "::" + test.getMethodName();
    }

    private static String method(Description test) {
        return String.valueOf(test.getMethodName()).replaceFirst("(?s) ?[\\[(].*", "");
    }
}
