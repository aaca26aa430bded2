package tenon;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One step to run. planner/cluster/cluster.h explains the members, and spark.cc beside it draws the bytes. */
record Request(List<ShippedFile> files, int step, int partitions, List<TaskSet> sets) {
  record ShippedFile(String name, String path) {}

  record Read(int step, int firstPartition, boolean broadcast) {}

  record TaskSet(byte[] program, int tasks, boolean repeatable, List<Read> reads) {}

  private interface Item<T> {
    T read() throws IOException;
  }

  static Request read(DataInputStream in) throws IOException {
    Item<String> text = () -> new String(Frame.readBytes(in), UTF_8);
    Item<ShippedFile> file = () -> new ShippedFile(text.read(), text.read());
    Item<Read> read = () -> new Read(in.readInt(), in.readInt(), in.readInt() != 0);
    Item<TaskSet> set = () -> new TaskSet(Frame.readBytes(in), in.readInt(), in.readInt() != 0, list(in, read));
    return new Request(list(in, file), in.readInt(), in.readInt(), list(in, set));
  }

  private static <T> List<T> list(DataInputStream in, Item<T> item) throws IOException {
    List<T> items = new ArrayList<>();
    for (int count = in.readInt(); count > 0; --count) items.add(item.read());
    return items;
  }
}
