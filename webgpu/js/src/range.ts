// Words of a buffer, checked.

export class Range {
  static readonly NONE: Range = new Range("", undefined, 0, 0);

  readonly name: string;
  /** Missing only where there are no words. */
  readonly buffer: GPUBuffer | undefined;
  readonly offset: number;
  readonly words: number;

  constructor(name: string, buffer: GPUBuffer | undefined, offset: number, words: number) {
    this.name = name;
    this.buffer = buffer;
    this.offset = offset;
    this.words = words;
  }

  first(words: number): Range {
    return new Range(this.name, this.buffer, this.offset, Math.min(words, this.words));
  }

  from(word: number): Range {
    return new Range(this.name, this.buffer, this.offset + 4 * word, this.words - word);
  }

  sharesBufferWith(other: Range): boolean {
    return this.buffer === other.buffer && this.words !== 0 && other.words !== 0;
  }

  overlaps(other: Range): boolean {
    return (
      this.sharesBufferWith(other) &&
      this.offset < other.offset + 4 * other.words &&
      other.offset < this.offset + 4 * this.words
    );
  }

  binding(): GPUBufferBinding {
    return { buffer: this.buffer as GPUBuffer, offset: this.offset, size: 4 * this.words };
  }
}
