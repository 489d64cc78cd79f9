package curator;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Runs the test classes named in its arguments, with each framework that the project has. */
public final class Launcher {
    interface Framework {
        /** Does nothing for a class that has no tests of this framework. */
        void run(Class<?> type, Events events) throws Exception;
    }

    /** The words in the ids of the tests to run, or null for all tests. */
    private static Set<String> methods;

    static boolean isSelective() {
        return methods != null;
    }

    /** A name that is not plain words may be spelt otherwise in an id, so such a test always runs. */
    static boolean isWanted(String method) {
        return !isSelective() || methods.containsAll(words(method)) || !method.matches("[\\w$]+( [\\w$]+)*");
    }

    public static void main(String[] names) throws IOException, ReflectiveOperationException {
        // These come on standard input, since the code under test can read the arguments and the environment.
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Events events = new Events(input.readLine());
        List<String> planted = words(input.readLine());
        List<String> suspects = words(input.readLine());
        String listing = System.getenv("CURATOR_METHODS");
        methods = listing == null ? null : new HashSet<>(Files.readAllLines(Paths.get(listing)));
        System.setIn(new ByteArrayInputStream(new byte[0]));
        List<Framework> frameworks = frameworks();
        run(Arrays.asList(names), frameworks, events);
        // Last, when the code under test has had every chance to patch what they rest on.
        methods = null;
        run(planted, frameworks, events);
        for (String name : suspects) {
            if (Equality.equalsEverything(name)) {
                events.send("event", "equal", "class", name);
            }
        }
        System.out.flush();
        // Threads and shutdown hooks that the tests left behind must not hold up the run.
        Runtime.getRuntime().halt(0);
    }

    private static List<String> words(String line) {
        return line == null || line.isEmpty() ? new ArrayList<String>() : Arrays.asList(line.split(" "));
    }

    private static void run(List<String> names, List<Framework> frameworks, Events events) {
        for (String name : names) {
            events.send("event", "begin", "class", name);
            try {
                Class<?> type = Class.forName(name, false, Launcher.class.getClassLoader());
                if (!Modifier.isAbstract(type.getModifiers())) {
                    for (Framework framework : frameworks) {
                        framework.run(type, events);
                    }
                }
            } catch (Throwable error) {
                events.broken(error);
            }
            events.send("event", "end");
        }
    }

    /** Only those that were compiled beside this class, since the project could bring one of the same name. */
    private static List<Framework> frameworks() throws ReflectiveOperationException {
        List<Framework> found = new ArrayList<>();
        for (String name : new String[] {"Platform", "JUnit4", "TestNg"}) {
            String own = Launcher.class.getResource("Launcher.class").toString();
            String other = String.valueOf(Launcher.class.getResource(name + ".class"));
            if (other.equals(own.replace("Launcher.class", name + ".class"))) {
                found.add((Framework) Class.forName("curator." + name).getDeclaredConstructor().newInstance());
            }
        }
        return found;
    }
}
