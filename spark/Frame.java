package tenon;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;

/** Bytes from tenon, and where they go. exec/exchange/frame.h defines the format. */
record Frame(int destination, byte[] payload) {
  static final int TASK_FAILURE = -3;
  static final int STEP_DONE = -4;
  static final int SPARK_FAILURE = -5;

  /** Returns null at the end of the stream, even in the middle of a frame. */
  static Frame read(DataInputStream in) throws IOException {
    try {
      return new Frame(in.readInt(), readBytes(in));
    } catch (EOFException end) {
      return null;
    }
  }

  /** Reads a size, and then that many bytes. */
  static byte[] readBytes(DataInputStream in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return bytes;
  }

  void write(DataOutputStream out) throws IOException {
    out.writeInt(destination);
    out.writeInt(payload.length);
    out.write(payload);
  }
}
