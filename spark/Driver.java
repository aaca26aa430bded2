package tenon;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkFiles;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.ShuffledRDD;
import scala.Tuple2;
import scala.concurrent.Await;
import scala.concurrent.duration.Duration;

/**
 * Runs tenon's steps as Spark jobs, until its standard input ends. It knows nothing of rows: a task is a tenon
 * process, and a shuffle moves the frames that those print. planner/cluster/spark.cc is the other end.
 */
public final class Driver {
  private static final long MIB = 1 << 20;

  private final JavaSparkContext spark;
  private final long taskMemoryBytes;
  private final DataOutputStream replies;

  /** The partitions of each step of the current job, or null for a step that has none. */
  private final List<RDD<Tuple2<Integer, byte[]>>> exchanges = new ArrayList<>();

  private int shipments = 0;

  private Driver(JavaSparkContext spark, long taskMemoryBytes, DataOutputStream replies) {
    this.spark = spark;
    this.taskMemoryBytes = taskMemoryBytes;
    this.replies = replies;
  }

  /** The arguments are the memory of a task in bytes, and the options for the executors' JVMs. */
  public static void main(String[] arguments) throws IOException {
    var replies = new DataOutputStream(new BufferedOutputStream(new FileOutputStream("/dev/fd/3")));
    long taskMemoryBytes = Long.parseLong(arguments[0]);
    try (var spark = new JavaSparkContext(settings(taskMemoryBytes, arguments[1]))) {
      new Driver(spark, taskMemoryBytes, replies).serve();
    } catch (Exception failure) {
      failure.printStackTrace();
      describe(failure).write(replies);
      replies.flush();
    }
    System.exit(0); // Some cluster managers leave threads running.
  }

  private static SparkConf settings(long taskMemoryBytes, String jvmOptions) {
    SparkConf conf = new SparkConf();
    if (conf.get("spark.app.name").equals(Driver.class.getName())) conf.setAppName("tenon");

    // The tasks live outside the executor's heap, beside the 384 MiB that Spark allows for the JVM itself.
    long tasks = Math.max(conf.getInt("spark.executor.cores", 1) / conf.getInt("spark.task.cpus", 1), 1);
    long overheadMib = JavaUtils.byteStringAsMb(conf.get("spark.executor.memoryOverhead", "0"));
    conf.set("spark.executor.memoryOverhead", Math.max(overheadMib, 384 + tasks * taskMemoryBytes / MIB) + "m");

    return conf.setIfMissing("spark.executor.defaultJavaOptions", jvmOptions)
        .setIfMissing("spark.log.level", "WARN")
        .setIfMissing("spark.locality.wait", "0")
        .setIfMissing("spark.shuffle.compress", "false")
        .setIfMissing("spark.shuffle.spill.compress", "false")
        .setIfMissing("spark.shuffle.checksum.enabled", "false") // Each block has a checksum of its own.
        .setIfMissing("spark.driver.maxResultSize", "0"); // Results are passed on as they arrive.
  }

  /** A task's own error, if that is what failed the job; or else the first line of Spark's. */
  private static Frame describe(Exception failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof TaskProcess.Failure task) return new Frame(Frame.TASK_FAILURE, task.error);
    }
    String message = failure.getMessage() != null ? failure.getMessage() : failure.toString();
    return new Frame(Frame.SPARK_FAILURE, ("Spark failed: " + message.split("\n")[0]).getBytes(UTF_8));
  }

  /** Another thread reads the requests, so that the end of the input stops even a step that is running. */
  private void serve() throws Exception {
    BlockingQueue<Optional<Request>> requests = new LinkedBlockingQueue<>();
    new Thread(() -> {
      try (var in = new DataInputStream(System.in)) {
        while (true) requests.add(Optional.of(Request.read(in)));
      } catch (IOException end) {
        spark.sc().cancelAllJobs();
      } finally {
        requests.add(Optional.empty());
      }
    }).start();
    for (Optional<Request> request; (request = requests.take()).isPresent(); ) {
      Frame last = new Frame(Frame.STEP_DONE, new byte[0]);
      try (var results = new Results(replies)) {
        run(request.get(), results);
      } catch (Exception failure) {
        last = describe(failure);
        if (last.destination() != Frame.TASK_FAILURE) throw failure;
      }
      last.write(replies);
      replies.flush();
    }
  }

  private void run(Request request, Results results) throws Exception {
    if (!request.files().isEmpty()) ship(request.files());
    exchanges.subList(request.step(), exchanges.size()).clear();
    spark.sc().register(results);
    spark.setJobDescription("stage " + (request.step() + 1));

    JavaRDD<Tuple2<Integer, byte[]>> frames = null;
    int firstTask = 0;
    for (Request.TaskSet set : request.sets()) {
      var launch = new TaskProcess.Launch(shipmentName(), taskMemoryBytes, set.program(), firstTask, results);
      var tasks = Tasks.of(spark.sc(), launch, set, exchanges).toJavaRDD();
      frames = frames == null ? tasks : frames.union(tasks);
      firstTask += set.tasks();
    }
    if (request.partitions() == 0) {
      exchanges.add(null);
      frames.count();
      return;
    }
    // An Integer is its own hash, so each frame goes to the partition that it names.
    var shuffled = new ShuffledRDD<Integer, byte[], byte[]>(
        frames.rdd(), new HashPartitioner(request.partitions()), Tasks.tag(), Tasks.tag(), Tasks.tag());
    exchanges.add(shuffled.setSerializer(new FrameSerializer()));
    var stage = spark.sc().submitMapStage((ShuffleDependency<?, ?, ?>) shuffled.dependencies().head());
    Await.result(stage, Duration.Inf());
  }

  private String shipmentName() {
    return "tenon-" + shipments;
  }

  /** Each executor unpacks the archive once. It is not compressed, which would take longer than sending it. */
  private void ship(List<Request.ShippedFile> files) throws IOException {
    ++shipments;
    Path archive = Path.of(SparkFiles.getRootDirectory()).resolveSibling(shipmentName() + ".zip");
    try (var zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(archive)))) {
      zip.setLevel(Deflater.NO_COMPRESSION);
      for (Request.ShippedFile file : files) {
        zip.putNextEntry(new ZipEntry(file.name()));
        Files.copy(Path.of(file.path()), zip);
      }
    }
    spark.sc().addArchive(archive.toUri() + "#" + shipmentName());
  }
}
