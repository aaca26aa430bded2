package tenon;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.Utils;
import scala.Tuple2;

/** One attempt at a task: a tenon process, and a private folder for its inputs and its spills. */
final class TaskProcess {
  /** What all tasks of a fragment are started with. */
  record Launch(String shipment, long memoryBytes, byte[] program, int firstTask, Results results)
      implements Serializable {}

  /** An error that tenon has worded for the user. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;
    final byte[] error;

    Failure(String message, byte[] error) {
      super(message);
      this.error = error;
    }
  }

  private interface Action<T> {
    T run() throws IOException, InterruptedException;
  }

  private final Launch launch;
  private final int index;
  private final TaskContext context;
  private final Path folder;
  private final List<String> inputs = new ArrayList<>();
  private final ByteArrayOutputStream results = new ByteArrayOutputStream();
  private Process process;
  private byte[] error;

  TaskProcess(Launch launch, int index, TaskContext context) {
    this.launch = launch;
    this.index = index;
    this.context = context;
    folder = unchecked(() -> Files.createTempDirectory(Path.of(Utils.getLocalDir(SparkEnv.get().conf())), "tenon"));
    context.addTaskCompletionListener((TaskCompletionListener) ended -> {
      if (process != null) process.destroy();
      Utils.deleteRecursively(folder.toFile());
    });
  }

  /** Saves the frames of the next input, since tenon reads them in an order of its own. */
  void receive(Iterator<Tuple2<Integer, byte[]>> frames) {
    File file = folder.resolve("input-" + inputs.size()).toFile();
    unchecked(() -> {
      try (var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file)))) {
        while (frames.hasNext()) new Frame(0, frames.next()._2()).write(out);
      }
      return inputs.add(file.getAbsolutePath());
    });
  }

  /** Gives the frames for the partitions as the process prints them, and throws at their end if it has failed. */
  Iterator<Tuple2<Integer, byte[]>> start() {
    var tenon = new File(SparkFiles.get(launch.shipment()), "bin/tenon");
    tenon.setExecutable(true);
    Path program = unchecked(() -> Files.write(folder.resolve("program"), launch.program()));
    var command = new ArrayList<>(List.of(tenon.getAbsolutePath(), "cluster-task", "--index", String.valueOf(index),
        "--memory", String.valueOf(launch.memoryBytes()), "--threads", "1",
        "--temp-dir", folder.toAbsolutePath().toString(), program.toAbsolutePath().toString()));
    command.addAll(inputs);
    process = unchecked(() -> new ProcessBuilder(command).redirectError(folder.resolve("errors").toFile()).start());

    // A thread that waits on a pipe does not notice that Spark has killed its task.
    var watcher = new Thread(() -> unchecked(() -> {
      while (!process.waitFor(100, TimeUnit.MILLISECONDS)) {
        if (context.isInterrupted()) process.destroy();
      }
      return null;
    }));
    watcher.setDaemon(true);
    watcher.start();

    var printed = new DataInputStream(process.getInputStream());
    return Stream.generate(() -> unchecked(() -> next(printed))).takeWhile(Objects::nonNull).iterator();
  }

  private Tuple2<Integer, byte[]> next(DataInputStream printed) throws IOException, InterruptedException {
    for (Frame frame; (frame = Frame.read(printed)) != null; ) {
      if (frame.destination() >= 0) return new Tuple2<>(frame.destination(), frame.payload());
      if (frame.destination() == Frame.TASK_FAILURE) error = frame.payload();
      frame.write(new DataOutputStream(results));
    }
    int status = process.waitFor();
    String errors = new String(Files.readAllBytes(folder.resolve("errors")), UTF_8);
    System.err.print(errors);
    if (error != null) throw new Failure(errors.strip(), error);
    if (status != 0) throw new IOException("a task ended with status " + status + ": " + errors.strip());
    launch.results().add(new Tuple2<>(launch.firstTask() + index, results.toByteArray()));
    return null;
  }

  private static <T> T unchecked(Action<T> action) {
    try {
      return action.run();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure.getMessage(), failure);
    } catch (InterruptedException interrupt) {
      throw new IllegalStateException(interrupt);
    }
  }
}
