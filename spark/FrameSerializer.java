package tenon;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.spark.serializer.DeserializationStream;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.unsafe.Platform;
import scala.reflect.ClassTag;

/**
 * Writes a shuffle's payloads as they are, each after its size. A key only chooses the partition, and is not
 * written. Java's serialization would copy each payload in small pieces, and keep a hundred of them in memory.
 */
final class FrameSerializer extends Serializer implements Serializable {
  private static final long serialVersionUID = 1;

  private interface Io<T> {
    T run() throws IOException;
  }

  @Override
  public boolean supportsRelocationOfSerializedObjects() {
    return true;
  }

  @Override
  public SerializerInstance newInstance() {
    return new SerializerInstance() {
      @Override
      public SerializationStream serializeStream(OutputStream out) {
        return new Writer(new DataOutputStream(out));
      }

      @Override
      public DeserializationStream deserializeStream(InputStream in) {
        return new Reader(new DataInputStream(in));
      }

      // A shuffle uses only streams.
      @Override
      public <T> ByteBuffer serialize(T item, ClassTag<T> tag) {
        throw new UnsupportedOperationException();
      }

      @Override
      public <T> T deserialize(ByteBuffer bytes, ClassTag<T> tag) {
        throw new UnsupportedOperationException();
      }

      @Override
      public <T> T deserialize(ByteBuffer bytes, ClassLoader loader, ClassTag<T> tag) {
        throw new UnsupportedOperationException();
      }
    };
  }

  /** Spark's interfaces declare no exceptions, but it does catch IOException, and takes EOFException for the end. */
  private static <T> T undeclared(Io<T> io) {
    try {
      return io.run();
    } catch (IOException failure) {
      Platform.throwException(failure);
      return null;
    }
  }

  private static final class Writer extends SerializationStream {
    private final DataOutputStream out;

    Writer(DataOutputStream out) {
      this.out = out;
    }

    @Override
    public <T> SerializationStream writeKey(T key, ClassTag<T> tag) {
      return this;
    }

    @Override
    public <T> SerializationStream writeObject(T payload, ClassTag<T> tag) {
      return undeclared(() -> {
        out.writeInt(((byte[]) payload).length);
        out.write((byte[]) payload);
        return this;
      });
    }

    @Override
    public void flush() {
      undeclared(() -> {
        out.flush();
        return null;
      });
    }

    @Override
    public void close() {
      undeclared(() -> {
        out.close();
        return null;
      });
    }
  }

  private static final class Reader extends DeserializationStream {
    private final DataInputStream in;

    Reader(DataInputStream in) {
      this.in = in;
    }

    @Override
    public <T> T readKey(ClassTag<T> tag) {
      return null;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> T readObject(ClassTag<T> tag) {
      return (T) undeclared(() -> {
        byte[] payload = new byte[in.readInt()];
        // Spark would take a payload that is cut short for the end, and so lose rows.
        if (in.readNBytes(payload, 0, payload.length) < payload.length) throw new IOException("a block is cut short");
        return payload;
      });
    }

    @Override
    public void close() {
      undeclared(() -> {
        in.close();
        return null;
      });
    }
  }
}
