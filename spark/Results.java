package tenon;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import org.apache.spark.util.AccumulatorV2;
import scala.Tuple2;

/**
 * Carries each task's frames for the coordinator, by the task's number. Spark merges an accumulator as soon as a
 * task succeeds, even one that fills a shuffle. It does so again if it has to repeat the task, so only the first
 * is passed on.
 */
final class Results extends AccumulatorV2<Tuple2<Integer, byte[]>, Tuple2<Integer, byte[]>> implements AutoCloseable {
  private static final long serialVersionUID = 1;

  private Tuple2<Integer, byte[]> result;

  // Only the driver's own copy has these, until its step ends.
  private transient DataOutputStream replies;
  private final transient BitSet passedOn = new BitSet();

  Results(DataOutputStream replies) {
    this.replies = replies;
  }

  @Override
  public synchronized void merge(AccumulatorV2<Tuple2<Integer, byte[]>, Tuple2<Integer, byte[]>> other) {
    if (replies == null || other.isZero() || passedOn.get(other.value()._1())) return;
    passedOn.set(other.value()._1());
    try {
      replies.write(other.value()._2());
      replies.flush();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public synchronized void close() {
    replies = null;
  }

  @Override
  public void add(Tuple2<Integer, byte[]> taskResult) {
    result = taskResult;
  }

  @Override
  public Tuple2<Integer, byte[]> value() {
    return result;
  }

  @Override
  public boolean isZero() {
    return result == null;
  }

  @Override
  public void reset() {
    result = null;
  }

  @Override
  public Results copy() {
    var copy = new Results(null);
    copy.result = result;
    return copy;
  }
}
