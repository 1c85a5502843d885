// Run javac once for each line of stdin, in one warm JVM. docs/workers.md has the protocol.

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.spi.ToolProvider;

public final class Compiler {
    private static int compile(List<String> command) {
        if (!command.remove(0).equals("javac")) return 1;
        command.removeIf(word -> word.startsWith("-J"));
        // The default is this JVM's class path. The javac command's is the working directory.
        command.addAll(0, List.of("-cp", System.getenv().getOrDefault("CLASSPATH", ".")));
        var ignored = new PrintWriter(Writer.nullWriter());
        var javac = ToolProvider.findFirst("javac").orElseThrow();
        return javac.run(ignored, ignored, command.toArray(new String[0]));
    }

    public static void main(String[] args) throws IOException {
        var requests = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
        for (String line; (line = requests.readLine()) != null; ) {
            var command = new ArrayList<String>();
            for (String word : line.split(" ", -1)) {
                command.add(new String(Base64.getDecoder().decode(word), UTF_8));
            }
            System.out.println(compile(command));
        }
    }
}
