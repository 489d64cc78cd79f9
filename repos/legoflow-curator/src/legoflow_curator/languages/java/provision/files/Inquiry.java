import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.io.xpp3.MavenXpp3Writer;
import org.apache.maven.project.DefaultDependencyResolutionRequest;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.graph.DependencyNode;
import org.eclipse.aether.resolution.ArtifactRequest;

/** A Maven extension that describes the project, or downloads pinned files, with no plugin to fetch or start. */
public final class Inquiry extends AbstractMavenLifecycleParticipant {
    private ProjectDependenciesResolver resolver;
    private RepositorySystem repositories;

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        try {
            String lock = session.getUserProperties().getProperty("curator.fetch");
            if (lock == null) {
                describe(session, session.getUserProperties().getProperty("curator.describe"));
            } else {
                fetch(session, lock);
            }
        } catch (Exception error) {
            throw new MavenExecutionException(error.getMessage(), error);
        }
        System.exit(0);
    }

    private void describe(MavenSession session, String folder) throws Exception {
        List<MavenProject> all = session.getProjects();
        List<MavenProject> needed = chosen(all, session.getUserProperties().getProperty("curator.modules", ""));
        for (int index = 0; index < needed.size(); index++) {
            MavenProject project = needed.get(index);
            String name = String.format("%05d", all.indexOf(project));
            try (OutputStream stream = Files.newOutputStream(Paths.get(folder, name + ".xml"))) {
                project.getModel().setModelEncoding("UTF-8");
                new MavenXpp3Writer().write(stream, project.getModel());
            }
            DefaultDependencyResolutionRequest request =
                    new DefaultDependencyResolutionRequest(project, session.getRepositorySession());
            // Only the graph is wanted. Sibling modules have no jar yet.
            request.setResolutionFilter((node, parents) -> false);
            List<String> lines = new ArrayList<>();
            lines.add(project.getBasedir().getPath());
            list(resolver.resolve(request).getDependencyGraph(), lines);
            Files.write(Paths.get(folder, name + ".txt"), lines);
            for (MavenProject other : all) {
                String key = other.getGroupId() + ":" + other.getArtifactId() + ":";
                if (!needed.contains(other) && lines.stream().anyMatch(line -> line.startsWith(key))) {
                    needed.add(other);
                }
            }
        }
    }

    /** The innermost module around each folder, or every module if there is none. */
    private static List<MavenProject> chosen(List<MavenProject> all, String folders) {
        Set<MavenProject> found = new LinkedHashSet<>();
        for (String folder : folders.split(File.pathSeparator)) {
            all.stream()
                    .filter(project -> Paths.get(folder).startsWith(project.getBasedir().toPath()))
                    .max(Comparator.comparing(project -> project.getBasedir().getPath().length()))
                    .ifPresent(found::add);
        }
        return new ArrayList<>(found.isEmpty() ? all : found);
    }

    private static void list(DependencyNode parent, List<String> lines) {
        for (DependencyNode node : parent.getChildren()) {
            Artifact jar = node.getArtifact();
            lines.add(String.join(":", jar.getGroupId(), jar.getArtifactId(), jar.getVersion(), jar.getClassifier(),
                    jar.getExtension(), node.getDependency().getScope()));
            list(node, lines);
        }
    }

    private void fetch(MavenSession session, String lock) throws Exception {
        List<ArtifactRequest> requests = new ArrayList<>();
        for (String line : Files.readAllLines(Paths.get(lock))) {
            String[] parts = line.split(":");
            Artifact file = new DefaultArtifact(parts[0], parts[1], parts[3], parts[4], parts[2]);
            requests.add(new ArtifactRequest(file, session.getTopLevelProject().getRemoteProjectRepositories(), ""));
        }
        repositories.resolveArtifacts(session.getRepositorySession(), requests);
    }
}
