const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 };

/** Steps through the fields of a protobuf message, and decodes only those that are asked for. */
export class FieldReader {
  /** The number of the field that it is at. */
  field = 0;
  private tagAt = 0;
  private valueAt = 0;

  constructor(
    private readonly bytes: Buffer,
    private end = 0,
    private readonly limit = bytes.length,
  ) {}

  /** Moves to the next field, if there is one. */
  next(): boolean {
    if (this.end === this.limit) return false;
    this.tagAt = this.end;
    const tag = this.varint();
    const type = tag & 7;
    const length = type === WIRE.delimited ? this.varint() : 0;
    this.field = tag >>> 3;
    this.valueAt = this.end;
    if (type === WIRE.delimited) this.end += length;
    else if (type === WIRE.varint) this.varint();
    else if (type === WIRE.fixed64) this.end += 8;
    else if (type === WIRE.fixed32) this.end += 4;
    else throw malformed();
    if (!(this.end <= this.limit)) throw malformed();
    return true;
  }

  /** The field with its tag, which is a message by itself. */
  whole(): Buffer {
    return this.bytes.subarray(this.tagAt, this.end);
  }

  buffer(): Buffer {
    return this.bytes.subarray(this.valueAt, this.end);
  }

  message(): FieldReader {
    return new FieldReader(this.bytes, this.valueAt, this.end);
  }

  /** As text, since it may outgrow a double. */
  unsigned(): string {
    let value = 0n;
    for (let at = this.end - 1; at >= this.valueAt; at--) {
      value = (value << 7n) | BigInt(this.bytes.readUInt8(at) & 0x7f);
    }
    return value.toString();
  }

  private varint(): number {
    for (let value = 0, weight = 1; this.end < this.limit; weight *= 0x80) {
      const byte = this.bytes.readUInt8(this.end++);
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    throw malformed();
  }
}

function malformed(): Error {
  return new Error("the server sent a message that is not valid protobuf");
}
