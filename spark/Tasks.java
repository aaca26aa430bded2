package tenon;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import scala.Enumeration;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** The frames that the tasks of one fragment send to partitions, each under its destination. */
final class Tasks extends RDD<Tuple2<Integer, byte[]>> {
  private static final long serialVersionUID = 1;

  /** A task, with the partition that it reads of each exchange. */
  private record Task(int index, List<Partition> inputs) implements Partition {}

  /** Which partition of an exchange each task reads. */
  private static final class Input extends NarrowDependency<Tuple2<Integer, byte[]>> {
    private static final long serialVersionUID = 1;
    private final int first;
    private final boolean broadcast;

    Input(RDD<Tuple2<Integer, byte[]>> exchange, Request.Read read) {
      super(exchange);
      first = read.firstPartition();
      broadcast = read.broadcast();
    }

    int partitionOf(int task) {
      return broadcast ? first : first + task;
    }

    @Override
    public Seq<Object> getParents(int task) {
      return toScala(List.of(partitionOf(task)));
    }
  }

  private final TaskProcess.Launch launch;
  private final int count;
  private final boolean repeatable;
  private final List<Input> inputs;

  static Tasks of(SparkContext spark, TaskProcess.Launch launch, Request.TaskSet set,
      List<RDD<Tuple2<Integer, byte[]>>> exchanges) {
    List<Input> inputs = set.reads().stream().map(read -> new Input(exchanges.get(read.step()), read)).toList();
    return new Tasks(spark, launch, set, inputs);
  }

  private Tasks(SparkContext spark, TaskProcess.Launch launch, Request.TaskSet set, List<Input> inputs) {
    super(spark, Tasks.<Dependency<?>>toScala(new ArrayList<>(inputs)), tag());
    this.launch = launch;
    count = set.tasks();
    repeatable = set.repeatable();
    this.inputs = inputs;
  }

  /** Spark needs to know only that the items are objects. */
  @SuppressWarnings("unchecked")
  static <T> ClassTag<T> tag() {
    return (ClassTag<T>) ClassTag.AnyRef();
  }

  private static <T> Seq<T> toScala(List<T> items) {
    return CollectionConverters.asScala(items).toList();
  }

  /** If part of an indeterminate shuffle is lost, Spark repeats all that has read it, or else fails the job. */
  @Override
  public Enumeration.Value getOutputDeterministicLevel() {
    return repeatable ? super.getOutputDeterministicLevel() : DeterministicLevel.INDETERMINATE();
  }

  @Override
  public Partition[] getPartitions() {
    var tasks = new Partition[count];
    for (int i = 0; i < count; ++i) {
      List<Partition> read = new ArrayList<>();
      for (Input input : inputs) read.add(input.rdd().partitions()[input.partitionOf(i)]);
      tasks[i] = new Task(i, read);
    }
    return tasks;
  }

  @Override
  public Iterator<Tuple2<Integer, byte[]>> compute(Partition partition, TaskContext context) {
    var process = new TaskProcess(launch, partition.index(), context);
    for (int i = 0; i < inputs.size(); ++i) {
      Partition input = ((Task) partition).inputs().get(i);
      process.receive(CollectionConverters.asJava(inputs.get(i).rdd().iterator(input, context)));
    }
    return CollectionConverters.asScala(process.start());
  }
}
