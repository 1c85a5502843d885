// Run each job in a fresh class loader. A program that could change JVM state is refused.
// Arguments: DIRECTORY MAIN-CLASS TOKEN. docs/workers.md has the protocol.

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

public final class Worker {
    /** The members of the JDK that a program may use, as package/Class.member. */
    private static final Pattern ALLOWED = Pattern.compile(
            "java/(lang|io|math|text|nio(/charset|/file)?|util(/function|/regex|/stream)?)/[^/]+"
                    + "|java/lang/runtime/.+"
                    + "|java/lang/invoke/(LambdaMetafactory|StringConcatFactory)\\..+");
    private static final Pattern DENIED = Pattern.compile(
            "java/(lang/(Thread|InheritableThread|Runtime\\.|Process|ClassLoader|Module"
                    + "|StackWalker)|util/(Timer|ServiceLoader|ResourceBundle)|io/ObjectInput).*"
                    + "|java/lang/Class\\.(?!desiredAssertionStatus|getName|getSimpleName).+"
                    + "|java/lang/System\\.(?!out|err|exit|set(Out|Err)|arraycopy|lineSeparator"
                    + "|nanoTime|currentTimeMillis|getenv|getProperty$).+"
                    + "|.+\\.(setDefault|parallel.*|deleteOnExit|getStackTrace)");
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7;
    private static final int FIELD = 9, INTERFACE_METHOD = 11;
    /** The size of each constant pool entry after its tag, by tag. */
    private static final int[] CONSTANT_SIZES =
            {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private static final FileOutputStream STDOUT = new FileOutputStream(FileDescriptor.out);
    private static final FileOutputStream STDERR = new FileOutputStream(FileDescriptor.err);
    private static final Map<String, byte[]> CLASS_FILES = new HashMap<>();
    private static Path directory;
    private static String token;
    private static long startTime;
    private static boolean isRunning;

    private static final class JobLoader extends ClassLoader {
        JobLoader() {
            super(ClassLoader.getPlatformClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(Worker.class.getName())) return Worker.class;
            if (name.startsWith("java.")) return super.loadClass(name, resolve);
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            byte[] classFile = CLASS_FILES.computeIfAbsent(name, Worker::readClassFile);
            return defineClass(name, classFile, 0, classFile.length);
        }
    }

    /** Replaces System.exit. Output while the stack unwinds follows the end marker. */
    public static void exit(int exitCode) throws IOException {
        finishJob(exitCode);
        throw new VirtualMachineError("exit") {};
    }

    private static void finishJob(int exitCode) throws IOException {
        long milliseconds = (System.nanoTime() - startTime) / 1_000_000;
        if (isRunning) writeMarker(token + ">" + exitCode + " " + milliseconds + ";");
        isRunning = false;
    }

    private static void writeMarker(String marker) throws IOException {
        STDOUT.write(marker.getBytes(US_ASCII));
        STDERR.write(marker.getBytes(US_ASCII));
    }

    /** Halts instead of throwing, because the job could catch an exception. */
    private static byte[] readClassFile(String name) {
        try {
            return rewriteClassFile(Files.readAllBytes(getClassPath(name.replace('.', '/'))));
        } catch (IOException | RuntimeException error) {
            Runtime.getRuntime().halt(0);
            return null;
        }
    }

    private static Path getClassPath(String internalName) {
        return directory.resolve(internalName + ".class");
    }

    /** Point System.exit at Worker.exit, and throw if the class uses a denied member. */
    private static byte[] rewriteClassFile(byte[] classFile) throws IOException {
        var bytes = ByteBuffer.wrap(classFile);
        int constantCount = bytes.getChar(8), position = 10;
        var offsets = new int[constantCount];
        var strings = new String[constantCount];
        for (int index = 1; index < constantCount; index++) {
            int tag = classFile[position++];
            offsets[index] = position;
            int size = tag == UTF8 ? 2 + bytes.getChar(position) : CONSTANT_SIZES[tag];
            if (tag == UTF8) {
                var constant = new ByteArrayInputStream(classFile, position, size);
                strings[index] = new DataInputStream(constant).readUTF();
            }
            position += size;
            if (tag == LONG || tag == DOUBLE) index++;
        }
        for (int offset : offsets) {
            int tag = offset == 0 ? 0 : classFile[offset - 1];
            if (tag < FIELD || tag > INTERFACE_METHOD) continue;
            String owner = strings[bytes.getChar(offsets[bytes.getChar(offset)])];
            String name = strings[bytes.getChar(offsets[bytes.getChar(offset + 2)])];
            String member = owner + "." + name;
            boolean isOwn = owner.startsWith("[") || Files.exists(getClassPath(owner));
            if (!isOwn && !ALLOWED.matcher(member).matches() || DENIED.matcher(member).matches()) {
                throw new IOException(member + " is not allowed in a worker");
            }
            if (member.equals("java/lang/System.exit")) {
                bytes.putChar(offset, (char) (constantCount + 1));
            }
        }
        bytes.putChar(8, (char) (constantCount + 2));
        var result = new ByteArrayOutputStream();
        var output = new DataOutputStream(result);
        output.write(classFile, 0, position);
        output.writeByte(UTF8);
        output.writeUTF(Worker.class.getName());
        output.writeByte(CLASS);
        output.writeShort(constantCount);
        output.write(classFile, position, classFile.length - position);
        return result.toByteArray();
    }

    private static void runJob(String mainClass, List<String> arguments) throws Exception {
        PrintStream out = System.out, err = System.err;
        writeMarker(token + "<");
        startTime = System.nanoTime();
        isRunning = true;
        try {
            var main = new JobLoader().loadClass(mainClass).getMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) arguments.toArray(new String[0]));
            finishJob(0);
        } catch (InvocationTargetException | VirtualMachineError error) {
            if (isRunning) throw error;
        }
        // A JVM does not flush at exit, so buffered bytes belong after the end marker.
        out.flush();
        err.flush();
        System.setOut(out);
        System.setErr(err);
    }

    public static void main(String[] args) throws Exception {
        directory = Path.of(args[0]);
        token = args[2];
        List<String> lines = Files.readAllLines(Path.of("request"));
        Files.delete(Path.of("request"));
        for (String line : lines) {
            var arguments = new ArrayList<String>();
            var files = new ArrayList<Path>();
            for (String field : line.isEmpty() ? new String[0] : line.split(" ")) {
                String[] parts = field.split(":", 2);
                byte[] content = Base64.getDecoder().decode(parts[1]);
                if (parts[0].isEmpty()) {
                    arguments.add(new String(content, System.getProperty("sun.jnu.encoding")));
                } else {
                    files.add(Files.write(Path.of(parts[0]), content));
                }
            }
            runJob(args[1], arguments);
            for (Path file : files) Files.delete(file);
            if (new File(".").list().length > 0) break;
        }
    }
}
