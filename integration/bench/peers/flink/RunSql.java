import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.api.TableEnvironment;

/** Runs a file of Flink SQL to its end on a mini-cluster. Its arguments are the folder of config.yaml, and the file. */
public final class RunSql {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");

    public static void main(String[] args) throws Exception {
        Configuration configuration = GlobalConfiguration.loadConfiguration(args[0]);
        configuration.setString("parallelism.default", String.valueOf(Runtime.getRuntime().availableProcessors()));
        TableEnvironment tables = TableEnvironment.create(configuration);
        String script = VARIABLE.matcher(Files.readString(Path.of(args[1])))
            .replaceAll(name -> Matcher.quoteReplacement(System.getenv(name.group(1)).replace("'", "''")));
        for (String statement : script.split(";\\n")) {
            tables.executeSql(statement).await();
        }
        System.exit(0); // without waiting for the cluster's threads
    }
}
